! What a dummy is associated with is settled when the call starts, and a generic call goes where the host's would.
! targets: cpu cuda
module callees
  implicit none
  type :: length
    real :: metres
  end type
  type :: shape
    real :: size = 1
  contains
    procedure, nopass :: corners => no_corners
  end type
  type, extends(shape) :: square
  contains
    procedure, nopass :: corners => four_corners
  end type
  interface length
    module procedure in_units
  end interface
contains
  type(length) function in_units(x, units)
    real, intent(in) :: x
    character(*), intent(in), optional :: units
    in_units%metres = x/100
    if (present(units)) then
      if (units == 'km') in_units%metres = 1000*x
    end if
  end function

  integer function no_corners()
    no_corners = 0
  end function

  integer function four_corners()
    four_corners = 4
  end function

  ! The `character(*)` dummy has this expanded where it is called.
  integer function as_declared(figure, label)
    type(shape), intent(in) :: figure
    character(*), intent(in) :: label
    as_declared = figure%corners() + len(label)
  end function

  subroutine check(x, message)
    real, intent(in) :: x
    character(*), intent(out), optional :: message
    if (x < 0 .and. present(message)) message = 'negative'
  end subroutine

  subroutine check_twice(x, message)
    real, intent(in) :: x
    character(*), intent(out), optional :: message
    call check(x, message)
  end subroutine

  integer function code_of(name)
    character(2), intent(in), optional :: name
    code_of = -1
    if (present(name)) code_of = ichar(name(2:2))
  end function

  integer function passed_on(name)
    character(*), intent(in), optional :: name
    passed_on = code_of(name)
  end function

  subroutine double_and_advance(x, k)
    real :: x(3)
    integer :: k
    x = 2*x
    k = k + 1
  end subroutine

  subroutine keep_first(x, n)
    integer :: n
    real :: x(n)
    x(2:) = 0
    n = 1
  end subroutine

  subroutine add_after_clearing(x, y)
    real :: x, y
    y = 0
    y = y + x
  end subroutine

  recursive real function both_ends(f, x) result(total)
    real, external :: f
    real :: x
    total = f(x) + 100*f(x + 1)
  end function

  real function next(x)
    real :: x
    next = x + 1
  end function

  real function inner_sum(x)
    real :: x
    inner_sum = both_ends(next, x)
  end function
end module

program argument_association
  use callees
  implicit none
  integer, parameter :: n = 4
  real :: on_host(n, 3, 4), on_device(n, 3, 4)

  call changed_by_callee()
  call compare()
  call compare('km')
  print *, 'PASS'
contains
  ! The host is no reference here: gfortran copies back with the new `k`, and flang associates `old` with the element.
  subroutine changed_by_callee()
    real :: r(n, 3, 3)
    integer :: i, k
    r = 1
    !$acc parallel loop private(k)
    do i = 1, n
      k = 1
      call double_and_advance(r(i, :, k), k)
      k = 3
      call keep_first(r(i, 1:k, 2), k)

      call add_after_clearing(real(r(i, 1, 3)), r(i, 1, 3))
      associate (old => real(r(i, 2, 3)))
        r(i, 2, 3) = 5
        r(i, 2, 3) = old
      end associate
    end do
    if (any(r(:, :, 1) /= 2) .or. any(r(:, 1, 2) /= 1) .or. any(r(:, 2:, 2) /= 0)) error stop 2
    if (any(r(:, :, 3) /= 1)) error stop 3
  end subroutine

  subroutine compare(units)
    character(*), intent(in), optional :: units
    call work(on_host, .false., units)
    call work(on_device, .true., units)
    if (any(on_host /= on_device)) then
      print *, 'first difference at', findloc(on_host /= on_device, .true.)
      error stop 1
    end if
  end subroutine

  subroutine work(r, offload, units)
    real, intent(out) :: r(n, 3, 4)
    logical, intent(in) :: offload
    character(*), intent(in), optional :: units
    type(length) :: side
    character(10) :: message
    class(shape), allocatable :: figure
    integer :: i

    r = 1
    allocate (square :: figure)
    !$acc parallel loop if(offload) private(side, message)
    do i = 1, n
      side = length(200.*i)
      r(i, 1, 1) = side%metres
      side = length(100.*i, units)
      r(i, 2, 1) = side%metres
      r(i, 3, 1) = both_ends(inner_sum, real(i))

      message = 'ok'
      call check_twice(-1.)
      call check_twice(2. - i, message)
      r(i, :, 2) = [len_trim(message), passed_on(), passed_on(message)]
      r(i, :, 3) = [passed_on(trim(message)), passed_on(units), code_of(units)]

      associate (picked => r(i, [3, 1], 3))
        r(i, 3, 3) = 0
        r(i, :, 4) = [picked(1), real(figure%corners()), real(as_declared(figure, 'a'))]
      end associate
    end do
  end subroutine
end program
