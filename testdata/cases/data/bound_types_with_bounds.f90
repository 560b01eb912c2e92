! Arrays of a type with bound procedures, whole and in sections, whose lower bounds are not 1.
module cells_with_bindings
  implicit none
  type :: cell
    real :: mass = 0, heat = 0
  contains
    procedure :: total
  end type
contains
  real function total(self)
    class(cell), intent(in) :: self
    total = self%mass + self%heat
  end function
end module

program bound_types_with_bounds
  use cells_with_bindings
  implicit none
  type(cell) :: row(0:4)
  class(cell), allocatable :: grid(:, :)
  integer :: i

  !$acc parallel loop copy(row)
  do i = 0, 4
    row(i)%heat = i + 1
  end do
  if (any(row%heat /= [1, 2, 3, 4, 5])) error stop 'FAIL: whole'

  allocate (grid(0:5, 3))
  !$acc parallel loop copy(grid(2:4, 2))
  do i = 2, 4
    grid(i, 2)%heat = i
  end do
  if (any([(grid(i, 2)%total(), i=0, 5)] /= [0, 0, 2, 3, 4, 0])) error stop 'FAIL: section'
  print *, 'PASS'
end program
