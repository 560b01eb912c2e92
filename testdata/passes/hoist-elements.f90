subroutine f(lo, hi, b, a)
  integer :: lo(2), hi(2, 9), b, i, j
  real :: a(99, 99)
  !$acc parallel loop collapse(2)
  do j = lo(2), hi(2, b)
    do i = lo(1), hi(1, b)
      a(i, j) = i - lo(1)
    end do
  end do
end subroutine
