subroutine sweep(m, n, a, x)
  integer :: m, n, i, k
  real :: a(m, n), x(m, n)
  !$acc parallel loop
  do i = 1, m
    do k = 2, n
      x(i, k) = x(i, k) - a(i, k)*x(i, k - 1)
    end do
  end do
end subroutine
