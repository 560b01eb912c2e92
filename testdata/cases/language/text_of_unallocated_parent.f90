! A comparison of a deferred-length component must not be evaluated if its parent is not allocated.
program main
  type limiter
    character(:), allocatable :: name
  end type
  type scheme
    type(limiter), allocatable :: lim
  end type
  type(scheme) :: s
  real :: a(8)
  integer :: i
  !$acc parallel loop
  do i = 1, 8
    a(i) = 1
    if (allocated(s%lim)) then
      if (s%lim%name == 'minmod') a(i) = 2
    end if
  end do
  if (any(a /= 1)) error stop
  print '(a)', 'PASS'
end
