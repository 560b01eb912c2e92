! A loop bound that calls a pure binding must see what the same region has stored in a module variable.
module swarms
  integer :: ghosts = 0
  !$acc declare copyin(ghosts)
  type swarm
    integer :: n = 5
  contains
    procedure :: total
  end type
contains
  pure integer function total(self)
    !$acc routine seq
    class(swarm), intent(in) :: self
    total = self%n + ghosts
  end function

  subroutine step(self, a)
    class(swarm), intent(in) :: self
    real :: a(20)
    integer :: i
    !$acc kernels
    ghosts = 4
    do i = 1, self%total()
      a(i) = 1
    end do
    !$acc end kernels
  end subroutine
end module

program main
  use swarms
  type(swarm) :: s
  real :: a(20) = 0
  call step(s, a)
  if (sum(a) /= 9) error stop 'the loop ran with the stale bound'
  print '(a)', 'PASS'
end
