! An array of more than 2^31 elements takes the general version of each kernel.
! targets: cuda
program past_32_bits
  implicit none
  integer(1), allocatable :: a(:, :)
  integer(8) :: total
  integer :: n, i, j
  n = 46400
  allocate (a(n, n))
  total = 0
  !$acc data create(a)
  !$acc parallel loop collapse(2)
  do j = 1, n
    do i = 1, n
      a(i, j) = int(mod(j, 5), 1)
    end do
  end do
  !$acc parallel loop collapse(2) reduction(+:total)
  do j = 1, n
    do i = 1, n
      total = total + a(i, j)
    end do
  end do
  !$acc update self(a(:, n - 1))
  !$acc end data
  if (total /= 2_8*n*n .or. any(a(:, n - 1) /= 4)) error stop 'wrong sum'
  print '(a)', 'PASS'
end program
