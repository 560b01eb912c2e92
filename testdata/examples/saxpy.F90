! y = a*x + y on arrays that are already on the device. Codes written for several compilers
! hide that clause behind a macro.
#ifndef DEVICEVAR
#define DEVICEVAR present
#endif
program example
  implicit none
  integer, parameter :: n = 100000
  real :: x(n), y(n)

  x = 1
  y = 2
  !$acc data copyin(x) copy(y)
  call saxpy(n, 3.0, x, y)
  !$acc end data
  if (any(abs(y - 5) > 1e-6)) error stop 'wrong result'
  print '(a)', 'PASS'
end program

subroutine saxpy(n, a, x, y)
  implicit none
  integer :: n, i
  real :: a, x(n), y(n)

  !$acc parallel loop DEVICEVAR(x, y)
  do i = 1, n
    y(i) = a*x(i) + y(i)
  end do
end subroutine
