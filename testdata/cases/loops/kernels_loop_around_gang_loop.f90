! In `kernels`, a statement beside a gang loop runs once, even if the loop around both is independent.
program kernels_loop_around_gang_loop
  implicit none
  integer, parameter :: n = 300
  integer :: a(n, 20), b(20), c(8, n, 20), i, j, k

  a = 0
  b = 0
  !$acc kernels num_gangs(3)
  do j = 1, 20
    b(j) = b(j) + 1
    !$acc loop gang vector
    do i = 1, n
      a(i, j) = a(i, j) + 1
    end do
  end do
  !$acc end kernels
  if (any(a /= 1) .or. any(b /= 1)) error stop 'FAIL: with num_gangs'

  b = 0
  c = 0
  !$acc kernels
  do j = 1, 20
    b(j) = b(j) + 1
    !$acc loop gang
    do i = 1, n
      !$acc loop worker
      do k = 1, 8
        c(k, i, j) = c(k, i, j) + 1
      end do
    end do
  end do
  !$acc end kernels
  if (any(c /= 1) .or. any(b /= 1)) error stop 'FAIL: with a worker loop'
  print '(a)', 'PASS'
end program
