! Names that share storage: overlapping dummies, pointers to a component of each element, constants as arguments,
! and subscripts or arguments that the statement itself changes.
module sharing
  implicit none
  type :: particle
    real(8) :: x, y
    integer :: tag
  end type
  type :: view
    real(8), pointer :: values(:)
  end type
  type :: tally
    integer :: count = 7
  end type
  integer :: counter
contains
  subroutine difference(left, right, d)
    real, intent(in) :: left(:), right(:)
    real, intent(out) :: d(:)
    !$acc kernels
    d = right - left
    !$acc end kernels
  end subroutine

  ! The caller's `table` and `n` are constants, in memory that cannot be written.
  subroutine look_up(table, n, d)
    integer :: n, i
    real :: table(3), d(n)
    !$acc parallel loop copy(table, n, d)
    do i = 1, n
      d(i) = table(1 + mod(i, 3))
    end do
  end subroutine

  elemental subroutine twice(from, to)
    integer, intent(in) :: from
    integer, intent(out) :: to
    to = 2*from
  end subroutine

  function fresh()
    type(tally) :: fresh(2)
    fresh(2)%count = 8
  end function
end module

program shared_storage
  use sharing
  implicit none
  type :: pair
    sequence
    integer :: first, second
  end type
  real, parameter :: table(3) = [1, 2, 3]
  type(particle), target :: swarm(10)
  type(view) :: views(2)
  type(tally) :: tallies(2)
  type(pair) :: both
  real :: a(900), d(800)
  integer :: order(4), chain(5), i, j

  a = [(i, i=1, 900)]
  call difference(a(:800), a(101:), d)
  if (any(d /= 100)) error stop 'overlapping dummies'
  call look_up(table, 6, d)
  if (any(d(:6) /= [2, 3, 1, 2, 3, 1])) error stop 'constants in a copy clause'

  swarm = particle(0, 0, 5)
  views(1)%values => swarm%x
  views(2)%values => swarm%y
  !$acc data copy(swarm)
  !$acc parallel loop collapse(2) copyin(views, views(1)%values, views(2)%values)
  do j = 1, 2
    do i = 1, 10
      views(j)%values(i) = 100*j + i
    end do
  end do
  !$acc end data
  if (any(swarm%x /= a(101:110)) .or. any(swarm%y /= a(201:210)) .or. any(swarm%tag /= 5)) error stop 'spans'

  order = [2, 4, 1, 3]
  chain = 1
  both = pair(1, 2)
  !$acc serial
  order(order) = [1, 2, 3, 4]
  call twice(chain(:4) + 1, chain(2:))
  tallies = fresh()
  call swap(both)
  if (both%first /= 2) call abort
  !$acc end serial
  if (any(order /= [3, 1, 4, 2])) error stop 'an array as its own subscript'
  if (any(chain /= [1, 4, 4, 4, 4])) error stop 'an expression of what an elemental subroutine assigns'
  if (any(tallies%count /= [7, 8])) error stop 'the default value of a result'
  call one_scalar_by_two_names()
  print '(a)', 'PASS'
end program

subroutine one_scalar_by_two_names()
  use sharing, only: counter, renamed => counter
  implicit none
  integer, target :: s, cells(3)
  integer, pointer :: to_s, to_cell
  integer :: seen(5), plain

  s = 1; cells = 2; counter = 3; plain = 4; to_s => s; to_cell => cells(2)
  associate (same => plain)
    !$acc kernels copyout(seen)
    s = 6
    seen(1) = to_s
    to_s = 7
    seen(2) = s
    cells = 8
    seen(3) = to_cell
    counter = 9
    seen(4) = renamed
    plain = 10
    seen(5) = same
    !$acc end kernels
  end associate
  if (any(seen /= [6, 7, 8, 9, 10]) .or. s /= 7 .or. any(cells /= 8)) error stop 'one scalar by two names'

  !$acc kernels copy(seen)
  to_cell = 5
  seen(:3) = cells
  !$acc end kernels
  if (any(seen(:3) /= [8, 5, 8]) .or. any(cells /= [8, 5, 8])) error stop 'an element named before its array'
end subroutine

subroutine swap(p)
  !$acc routine seq
  type :: pair
    sequence
    integer :: first, second
  end type
  type(pair) :: p
  p = pair(p%second, p%first)
end subroutine
