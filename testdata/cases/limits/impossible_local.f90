! A local array that no device could hold is a clear error.
! stops-with: the device has no room for a local array
program impossible_local
  implicit none
  integer(8) :: sizes(8)
  integer :: i
  sizes = 2_8**40
  !$acc parallel loop
  do i = 1, 8
    sizes(i) = last(sizes(i))
  end do
  print *, sizes
contains
  integer(8) function last(n)
    integer(8), intent(in) :: n
    integer(8) :: work(n)
    work(n) = n
    last = work(n/2 + work(n)/2)
  end function
end program
