! A loop bound that calls a pure binding must see the device's copy of the object, which an earlier region changed.
module swarms
  type swarm
    integer :: n = 5
  contains
    procedure :: live
  end type
contains
  pure integer function live(self)
    !$acc routine seq
    class(swarm), intent(in) :: self
    live = self%n
  end function

  subroutine step(self, a)
    class(swarm), intent(inout) :: self
    real :: a(20)
    integer :: i
    !$acc data copy(self, a)
    !$acc serial
    self%n = self%n + 4
    !$acc end serial
    !$acc parallel loop
    do i = 1, self%live()
      a(i) = 1
    end do
    !$acc end data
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
