! Procedures, `null()`, and pointers and allocatables with no storage, as arguments in device code.
module numerics
  implicit none
  abstract interface
    pure real function curve(x)
      real, intent(in) :: x
    end function
  end interface
  interface kept_in
    module procedure in_allocatable, in_pointer
  end interface
  type :: link
    integer :: value
    real :: ends(2)
    type(link), pointer :: next
  end type
  integer :: level = 1
contains
  real function trapezium(f, a, b, steps)
    !$acc routine seq
    procedure(curve) :: f
    real, intent(in) :: a, b
    integer, intent(in) :: steps
    integer :: k
    trapezium = (f(a) + f(b))/2
    do k = 1, steps - 1
      trapezium = trapezium + f(a + k*(b - a)/steps)
    end do
  end function

  real function refined(f, b)
    !$acc routine seq
    procedure(curve) :: f
    real, intent(in) :: b
    refined = trapezium(f, 0., b, 4) - trapezium(f, 0., b, 2)
  end function

  subroutine repeatedly(action, times, x)
    !$acc routine seq
    external action
    integer :: times, k
    real :: x
    do k = 1, times
      call action(x)
    end do
  end subroutine

  subroutine double(x)
    !$acc routine seq
    real :: x
    x = 2*x
  end subroutine

  pure real function square(x)
    !$acc routine seq
    real, intent(in) :: x
    square = x*x
  end function

  integer function state_of(list)
    !$acc routine seq
    real, pointer, optional :: list(:)
    state_of = 0
    if (present(list)) state_of = 1 + merge(1, 0, associated(list))
  end function

  integer function passed_on(list)
    !$acc routine seq
    real, pointer, optional :: list(:)
    passed_on = state_of(list)
  end function

  integer function in_allocatable(list)
    !$acc routine seq
    real, allocatable :: list(:)
    in_allocatable = 100 + size(list)
  end function

  integer function in_pointer(list)
    !$acc routine seq
    real, pointer :: list(:)
    in_pointer = 200 + size(list)
  end function
end module

program unusual_arguments
  use numerics
  use numerics, only: level, depth => level
  implicit none
  integer, parameter :: n = 16
  real :: on_host(n, 9), on_device(n, 9), slope
  real, allocatable, target :: stored(:)
  real, pointer :: nothing(:), something(:), one
  real, target :: x, y

  allocate (stored(3))
  stored = [2, 3, 5]
  x = 0
  y = 0
  nothing => null()
  something => stored(:2)
  one => x
  slope = 3
  call work(on_host, .false.)
  call work(on_device, .true.)
  if (any(on_host /= on_device)) then
    print *, 'first difference at', findloc(on_host /= on_device, .true.)
    error stop 1
  end if
  print *, 'PASS'
contains
  pure real function line(x)
    real, intent(in) :: x
    line = slope*x + 1
  end function

  subroutine work(r, offload)
    real, intent(out) :: r(n, 9)
    logical, intent(in) :: offload
    type(link) :: last
    integer :: i

    !$acc parallel loop if(offload) private(last) copyin(stored)
    do i = 1, n
      r(i, 1) = trapezium(square, 0., 4.*i, 4) + trapezium(line, 0., trapezium(square, 0., 2., 2), 1)
      r(i, 2) = refined(square, 4.*i) + refined(b=4.*i, f=line)
      r(i, 3) = i
      call repeatedly(double, mod(i, 4), r(i, 3))
      r(i, 4) = 1000*state_of() + 100*state_of(nothing) + 10*state_of(something) + state_of(null())
      r(i, 5) = 100*passed_on() + 10*passed_on(nothing) + passed_on(something)
      r(i, 6) = 1000*kept_in(stored) + kept_in(something)
      last = link(i, stored(i/n + 1:i/n + 2), null())
      r(i, 7) = merge(0., last%value + last%ends(2), associated(last%next))
      r(i, 8) = count([associated(one, x), associated(one, y), associated(something, stored(:2))])
    end do

    level = 1
    !$acc serial if(offload) copy(r)
    depth = depth + 5
    r(:, 9) = level
    !$acc end serial
  end subroutine
end program
