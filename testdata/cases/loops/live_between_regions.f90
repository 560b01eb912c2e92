! What one region leaves in a local reaches the next, though host code never names it and the second region reads it
! only indirectly: through a selector, a clause, a component or the whole.
module live
  implicit none
  integer, parameter :: n = 40
  type point
    integer :: x, y
  end type
  type(point) :: points(n)
  integer :: flags(n), out(n)
contains
  subroutine selector()
    integer :: i, k
    !$acc kernels
    k = 1
    do i = 1, n
      if (flags(i) > 0) k = i
    end do
    !$acc end kernels
    !$acc parallel loop
    do i = 1, n
      out(i) = points(k)%x
    end do
  end subroutine

  subroutine clauses()
    integer :: i, last, bound
    !$acc kernels
    last = 1
    bound = 1
    do i = 1, n
      if (flags(i) > 0) last = i
      if (flags(i) > 0) bound = i
    end do
    !$acc end kernels
    !$acc parallel loop if(last > 1) copyout(out(1:bound))
    do i = 1, 17
      out(i) = 17
    end do
  end subroutine

  subroutine component_then_whole()
    type(point) :: last, copy
    integer :: i
    !$acc kernels
    last%y = 0
    do i = 1, n
      if (flags(i) > 0) last%x = i
    end do
    !$acc end kernels
    !$acc kernels
    copy = last
    out = copy%x
    !$acc end kernels
  end subroutine

  subroutine whole_then_component()
    type(point) :: held
    integer :: i
    !$acc kernels
    do i = 1, 17
      held = points(i)
      out(i) = held%y
    end do
    !$acc end kernels
    !$acc kernels
    out = held%x
    !$acc end kernels
  end subroutine

  subroutine two_spellings(at)
    integer, value :: at
    type(point) :: pair(2)
    integer :: i
    !$acc kernels
    do i = 1, 17
      pair(at)%x = i
      out(i) = pair(at)%x
    end do
    !$acc end kernels
    !$acc kernels
    out = pair(2)%x
    !$acc end kernels
  end subroutine

  subroutine check(name)
    character(*), intent(in) :: name
    if (out(17) /= 17 .or. out(1) /= 17) error stop name
    out = 0
  end subroutine
end module

program main
  use live
  integer :: i
  points = [(point(i, -i), i = 1, n)]
  flags = 0
  flags([3, 17]) = 1
  call selector(); call check('selector')
  call clauses(); call check('clauses')
  call component_then_whole(); call check('component, then whole')
  call whole_then_component(); call check('whole, then component')
  call two_spellings(2); call check('two spellings')
  print '(a)', 'PASS'
end program
