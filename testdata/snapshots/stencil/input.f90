! A nest that becomes one grid, with a reduction, inside a data region.
subroutine relax(t, next, nx, ny, change)
  implicit none
  integer, intent(in) :: nx, ny
  real(8), intent(in) :: t(nx, ny)
  real(8), intent(inout) :: next(nx, ny)
  real(8), intent(out) :: change
  integer :: i, j

  change = 0
  !$acc data copyin(t) copy(next)
  !$acc parallel loop collapse(2) reduction(max:change)
  do j = 2, ny - 1
    do i = 2, nx - 1
      next(i, j) = 0.25d0 * (t(i - 1, j) + t(i + 1, j) + t(i, j - 1) + t(i, j + 1))
      change = max(change, abs(next(i, j) - t(i, j)))
    end do
  end do
  !$acc end data
end subroutine
