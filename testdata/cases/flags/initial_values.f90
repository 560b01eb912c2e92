! Each -finit-* flag gives its value to the locals of its own type, to results, and with -finit-derived to components.
! compiler-flags: -finit-local-zero -finit-real=-inf -finit-integer=7 -finit-character=65 -finit-derived
! settings: gnu sanitized nvcc gpu
module locals
  implicit none
  type :: cell
    integer :: unset(2)
    integer :: set = 3
    real :: x
  end type
contains
  integer function unassigned()
    !$acc routine seq
  end function

  subroutine observe(n, ok)
    !$acc routine seq
    integer, intent(in) :: n
    logical, intent(out) :: ok(8)
    integer(8) :: fixed(3), automatic(n)
    real(8) :: x
    complex :: z
    logical :: l
    character(3) :: text
    type(cell) :: c
    ok(1) = all(fixed == 7) .and. all(automatic == 7)
    ok(2) = x < -huge(x)
    ok(3) = real(z) < -huge(1.0) .and. aimag(z) < -huge(1.0)
    ok(4) = .not. l
    ok(5) = text == 'AAA'
    ok(6) = all(c%unset == 7) .and. c%set == 3 .and. c%x < -huge(1.0)
    ok(7) = unassigned() == 7
    fixed = 1
    call leave(fixed)
    ok(8) = all(fixed(2:) == 1)
  end subroutine

  subroutine leave(part)
    !$acc routine seq
    integer(8), intent(out) :: part(3)
    part(1) = 0
  end subroutine
end module

program initial_values
  use locals
  implicit none
  logical :: ok(8)
  !$acc serial copyout(ok)
  call observe(4, ok)
  !$acc end serial
  if (.not. all(ok)) then
    print *, 'FAIL', ok
    error stop 1
  end if
  print '(a)', 'PASS'
end program
