! A loop bound that calls a pure binding must not be evaluated if the region skips the loop.
module grids
  type grid
    integer :: n = 5
  contains
    procedure :: cells
  end type
contains
  pure integer function cells(self)
    !$acc routine seq
    class(grid), intent(in) :: self
    cells = self%n
  end function

  subroutine fill(fine, a)
    class(grid), allocatable, intent(in) :: fine
    real :: a(8, 3)
    integer :: i, j
    !$acc parallel loop
    do j = 1, 3
      a(1, j) = 1
      if (allocated(fine)) then
        do i = 1, fine%cells()
          a(i, j) = 2
        end do
      end if
    end do
  end subroutine
end module

program main
  use grids
  class(grid), allocatable :: fine
  real :: a(8, 3) = 0
  call fill(fine, a)
  if (sum(a) /= 3) error stop
  print '(a)', 'PASS'
end
