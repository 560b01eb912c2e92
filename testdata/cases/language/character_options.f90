! Character options of any length, and an optional allocatable, steer device code.
module schemes
  implicit none
  type :: setup
    character(16) :: boundary = 'periodic'
    character(:), allocatable :: order
  end type
  logical, parameter :: debugging = .false.
contains
  subroutine apply(action, k)
    !$acc routine seq
    character(*), intent(in) :: action
    integer, intent(inout) :: k
    if (action /= 'negate') return
    k = -k - len(action)
  end subroutine

  integer function score(options, name, extra)
    type(setup), intent(in) :: options
    character(*), intent(in) :: name
    integer, allocatable, optional :: extra(:)
    integer :: k(2)

    !$acc kernels default(none) copyout(k) copyin(options%boundary)
    k = len_trim(name)
    if (debugging) write (10, *) k
    if (trim(options%boundary) == 'periodic') k = k + 10
    if (trim(name) == 'upwind') k = k + 100
    if (options%order /= 'first') k = k + 1000
    if (present(extra)) k = k + 10000
    call apply('negate', k(1))
    call apply(options%boundary, k(2))
    !$acc end kernels
    score = k(2) - k(1)
  end function
end module

program character_options
  use schemes
  implicit none
  type(setup) :: options
  integer, allocatable :: unallocated(:)

  options%order = 'first'
  if (score(options, 'upwind  ') /= 2*116 + 6) error stop 'first call'
  options = setup('wall', 'second')
  if (score(options, 'lax', unallocated) /= 2*11003 + 6) error stop 'second call'
  print '(a)', 'PASS'
end program
