! A substring of a deferred-length variable must not be read if the variable is not allocated.
module settings
  character(:), allocatable :: forcing
  logical :: is_forced = .false.
end module

program main
  use settings
  real :: a(8)
  integer :: i
  !$acc parallel loop
  do i = 1, 8
    a(i) = 1
    if (is_forced) then
      if (forcing(1:3) == 'sin') a(i) = 2
    end if
  end do
  if (any(a /= 1)) error stop
  print '(a)', 'PASS'
end
