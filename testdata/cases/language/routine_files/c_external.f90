! Procedures that the main program's file calls without seeing their bodies.
submodule(state) state_bodies
contains
  module procedure remote
    !$acc routine seq
    k = k + 500*current%gain
  end procedure
end submodule

subroutine negate(n, v)
  !$acc routine seq
  integer :: n, v(n)
  v = -v
end subroutine

integer function tripled(k) bind(c, name='times_three')
  !$acc routine seq
  integer, value :: k
  tripled = 3*k
end function
