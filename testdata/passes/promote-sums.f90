subroutine multiply(n, entries, start, column, a, x, y)
  integer :: n, entries, start(n + 1), column(entries), i, k
  real :: a(entries), x(n), y(n)
  !$acc parallel loop
  do i = 1, n
    do k = start(i), start(i + 1) - 1
      y(i) = y(i) + a(k)*x(column(k))
    end do
  end do
end subroutine
