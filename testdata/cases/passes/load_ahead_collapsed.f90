! `load-ahead` leaves the inner loop of a `collapse` alone, in a kernel whose threads have private arrays.
program load_ahead_collapsed
  implicit none
  call reverse_columns(40, 18)
contains
  subroutine reverse_columns(n, m)
    integer, intent(in) :: n, m
    integer :: c(n, m, 2), d(n, m, 2), w(n), i, j, l

    c = reshape([(mod(7*i, 17), i=1, size(c))], shape(c))
    d = 0
    !$acc parallel loop gang
    do l = 1, 2
      !$acc loop vector collapse(2)
      do j = 1, m
        do i = 1, n
          d(i, j, l) = d(i, j, l) + c(i, j, l)
        end do
      end do
      !$acc loop vector private(w)
      do j = 1, m
        w = d(:, j, l)
        d(:, j, l) = w(n:1:-1)
      end do
    end do
    if (any(d /= c(n:1:-1, :, :))) error stop 'FAIL: the reversed columns'
    print '(a)', 'PASS'
  end subroutine
end program
