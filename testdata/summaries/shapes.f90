! shapes.accx and shapes.host.f90 are what an accx that wrote format 2 made of this file, with:
!   accx translate shapes.f90 -- -finit-local-zero -fdefault-integer-8
module shapes
  implicit none
  integer, parameter :: sides = 4
contains
  integer function perimeter(side)
    !$acc routine seq
    integer, value :: side
    integer :: zeroed
    perimeter = sides*side + zeroed + kind(side)
  end function
end module
