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
    select case (trim(name))
    case ('roe', 'lax')
      if (name(2:2) == 'a') k = k + 20000
    end select
    call apply('negate', k(1))
    call apply(options%boundary, k(2))
    !$acc end kernels
    score = k(2) - k(1)
  end function

  subroutine mark(letter)
    character :: letter
    letter = '*'
  end subroutine

  subroutine substrings
    character(4) :: words(3)
    words = ['abcd', 'efgh', 'ijkl']
    !$acc serial
    words(:)(1:2) = words(2)(2:3)
    call mark(words(1))
    associate (tail => words(3)(3:4))
      tail = 'yz'
    end associate
    !$acc end serial
    if (any(words /= ['*gcd', 'fggh', 'fgyz'])) error stop 'substrings'
  end subroutine

  ! The length of `name` is stored in each element, and must not shift what follows.
  subroutine named_fields
    type :: field
      character(:), allocatable :: name
      integer :: weight
      character(:), allocatable :: units(:)
    end type
    type(field) :: fields(3)
    integer :: i
    !$acc parallel loop
    do i = 1, 3
      fields(i)%weight = i
    end do
    if (any(fields%weight /= [1, 2, 3])) error stop 'types with names'
  end subroutine
end module

program character_options
  use schemes
  implicit none
  type(setup) :: options
  integer, allocatable :: unallocated(:)

  options%order = 'first'
  if (score(options, 'upwind  ') /= 2*116 + 6) error stop 'first call'
  options = setup('wall', 'second')
  if (score(options, 'lax', unallocated) /= 2*31003 + 6) error stop 'second call'
  call substrings
  call named_fields
  print '(a)', 'PASS'
end program
