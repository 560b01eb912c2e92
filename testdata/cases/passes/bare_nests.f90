! Nests in a bare `kernels` region, or under a test, run as one nest. A few long rows get large blocks.
program bare_nests
  implicit none
  integer, parameter :: m = 37, n = 29, long = 40003
  integer :: a(m, n), b(n, n), c(m, n), want(m, n), q(m, n, 3), i, j, l, total, sums(3)
  integer, allocatable :: rows(:, :)
  logical :: is_active(3)

  a = reshape([(mod(7*i, 11), i=1, m*n)], shape(a))
  b = reshape([(mod(5*i, 7), i=1, n*n)], shape(b))
  c = a
  want = 2*a + matmul(a, b)
  call multiply(a, b, c)
  if (any(c /= want)) error stop 'FAIL: a product'

  ! The second loop reads the first one's neighbours, so they stay apart.
  !$acc kernels
  do j = 1, n
    do i = 1, m
      c(i, j) = 3*a(i, j)
    end do
    do i = 1, m
      want(i, j) = c(m + 1 - i, j)
    end do
  end do
  !$acc end kernels
  if (any(want /= 3*a(m:1:-1, :))) error stop 'FAIL: neighbours'

  q = 1
  is_active = [.true., .false., .true.]
  !$acc parallel
  !$acc loop seq
  do l = 1, 3 ! optimised: interchange
    if (is_active(l)) then
      !$acc loop gang
      do j = 1, n
        !$acc loop vector
        do i = 1, m
          q(i, j, l) = q(i, j, max(l - 2, 1)) + a(i, j)
        end do
      end do
    end if
  end do
  !$acc end parallel
  if (any(q(:, :, 2) /= 1 .or. q(:, :, 3) /= 1 + 2*a)) error stop 'FAIL: a test'

  total = 0
  !$acc parallel
  !$acc loop seq
  do l = 1, 3
    if (total > 0) then
      !$acc loop gang vector
      do i = 1, m, total
        q(i, 1, l) = 0
      end do
    end if
  end do
  !$acc end parallel
  if (any(q == 0)) error stop 'FAIL: a step of zero'

  rows = reshape([(mod(i, 13), i=1, 3*long)], [long, 3])
  !$acc parallel loop gang private(total)
  do j = 1, 3
    total = 0
    !$acc loop vector reduction(+:total)
    do i = 1, size(rows, 1)
      total = total + rows(i, j)
    end do
    sums(j) = total
  end do
  if (any(sums /= sum(rows, 1))) error stop 'FAIL: long rows'
  print *, 'PASS'
contains
  subroutine multiply(a, b, c)
    integer :: a(m, n), b(n, n), c(m, n), i, j, l
    !$acc kernels
    do j = 1, n
      do i = 1, m ! optimised: columns
        c(i, j) = 2*c(i, j)
      end do
      do l = 1, n
        do i = 1, m
          c(i, j) = c(i, j) + a(i, l)*b(l, j)
        end do
      end do
    end do
    !$acc end kernels
  end subroutine
end program
