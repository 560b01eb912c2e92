module frame
integer(8), private :: checksum = 0
type box
  integer(1) :: mark
  integer :: head, v(96)
end type
type pair
  integer :: x, y
end type
type list
  integer, allocatable :: v(:)
end type
contains
subroutine fill(array, k)
  integer :: array(0:95)
  array = [(mod(i * i / 3 + k * i + k, 11), i = 0, 95)]
end subroutine
subroutine note(k)
  checksum = mod(checksum * 31 + k, 2147483647_8)
end subroutine
subroutine note_all(array)
  integer :: array(96)
  do i = 1, 96; call note(array(i)); end do
end subroutine
subroutine report()
  print '(i0)', checksum; checksum = 0
end subroutine
subroutine finish()
  print '(a)', 'end'; flush (6)
end subroutine
end module
