! A `c_ptr` in a clause or a region is data like any other: the variable is copied, and not what it points to.
! Needs separate device memory.
program c_pointer_variables
  use iso_c_binding
  implicit none
  type :: handle
    integer :: tag
    type(c_ptr) :: address
  end type
  real, target :: a(4)
  type(c_ptr) :: one, null, several(3)
  type(handle) :: owner
  logical :: is_set(3)

  one = c_loc(a)
  null = c_null_ptr
  several = one
  owner = handle(0, one)
  !$acc serial copyout(is_set)
  is_set(1) = c_associated(one)
  is_set(2) = c_associated(null)
  is_set(3) = c_associated(owner%address, several(2))
  !$acc end serial
  if (any(is_set .neqv. [.true., .false., .true.])) error stop 'FAIL: region'

  !$acc enter data copyin(one, several(2:3), owner%address)
  one = null
  several = null
  owner%address = null
  !$acc exit data copyout(one, several(2:3), owner%address)
  if (.not. c_associated(one, c_loc(a))) error stop 'FAIL: scalar'
  if (c_associated(several(1)) .or. .not. c_associated(several(3), one)) error stop 'FAIL: section'
  if (.not. c_associated(owner%address, one)) error stop 'FAIL: component'
  print *, 'PASS'
end program
