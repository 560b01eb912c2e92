! Passing an array to the runtime leaves its bounds and strides alone. gfortran before version 12 is apt to change them.
! settings: gnu gpu
program descriptors_kept
  use openacc
  implicit none
  type :: base
    real :: a, b
  end type
  type, extends(base) :: extended
    real :: c
  end type
  type :: wide
    complex :: z
    integer :: padding(3)
  end type
  real :: fixed(-2:2)
  real, allocatable :: grid(:, :)
  class(base), allocatable :: objects(:)
  type(wide), target :: records(4)
  complex, pointer :: z(:)
  integer :: i

  associate (x => fixed)
    !$acc parallel loop copyout(x)
    do i = -2, 2
      x(i) = i
    end do
    call acc_copyin(x)
    call acc_delete(x)
    if (lbound(x, 1) /= -2 .or. x(1) /= 1) error stop 'FAIL: associate name'
  end associate

  allocate (extended :: objects(4))
  select type (objects)
  type is (extended)
    objects = extended(0, 0, 0)
    !$acc parallel loop copy(objects)
    do i = 1, 4
      objects(i)%c = i
    end do
    if (any(objects%c /= [1, 2, 3, 4])) error stop 'FAIL: select type'
  end select

  records%z = [1, 2, 3, 4]
  z => records%z
  !$acc enter data copyin(z)
  call acc_delete(z)
  if (z(3) /= 3) error stop 'FAIL: pointer'

  allocate (grid(0:2, -1:1), source=1.0)
  call round_trip(grid)
  if (any(lbound(grid) /= [0, -1]) .or. any(grid /= 1)) error stop 'FAIL: assumed rank'
  print *, 'PASS'
contains
  subroutine round_trip(array)
    real :: array(..)
    !$acc enter data copyin(array)
    call acc_copyout(array)
  end subroutine
end program
