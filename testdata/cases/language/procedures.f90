! Device code calls generic, elemental, recursive, type-bound, internal and array-valued procedures and operators,
! with optional, keyword, section and sequence arguments.
module vectors
  implicit none
  type :: vector
    integer :: x = 1, y = 2
  contains
    procedure :: length, stretch
    procedure, pass(self) :: between
    generic :: operator(*) => between
  end type
  type, extends(vector) :: tagged
    integer :: tag = 9
  end type
  interface operator(+)
    module procedure plus
  end interface
  interface operator(.cross.)
    module procedure cross
  end interface
  interface assignment(=)
    module procedure from_integer
  end interface
  interface twice
    module procedure twice_integer, twice_real, twice_all
  end interface
contains
  pure integer function length(self)
    class(vector), intent(in) :: self
    length = abs(self%x) + abs(self%y)
  end function

  subroutine stretch(self, by)
    class(vector), intent(inout) :: self
    integer, optional, intent(in) :: by
    if (.not. present(by)) return
    self%x = self%x*by
  end subroutine

  pure integer function between(factor, self)
    integer, intent(in) :: factor
    class(vector), intent(in) :: self
    between = factor*self%y
  end function

  elemental type(vector) function plus(a, b)
    type(vector), intent(in) :: a, b
    plus = vector(a%x + b%x, y=a%y + b%y)
  end function

  pure function cross(a, b) result(c)
    integer, intent(in) :: a(3), b(3)
    integer :: c(3)
    c = a([2, 3, 1])*b([3, 1, 2]) - a([3, 1, 2])*b([2, 3, 1])
  end function

  elemental subroutine from_integer(v, i)
    type(vector), intent(out) :: v
    integer, intent(in) :: i
    v%x = i
  end subroutine

  elemental integer function twice_integer(i)
    integer, intent(in) :: i
    twice_integer = 2*i
  end function

  real function twice_real(x)
    real, value :: x
    x = x + x
    twice_real = x + 0.5
  end function

  function twice_all(v) result(w)
    integer, intent(in) :: v(:, :)
    integer :: w(size(v, 2))
    w = 2*sum(v, 1)
  end function

  recursive integer function factorial(k) result(f)
    !$acc routine seq
    integer, intent(in) :: k
    f = 1
    if (k > 1) f = k*factorial(k - 1)
  end function

  subroutine prefix_sums(n, v)
    !$acc routine seq
    integer, intent(in) :: n
    integer, intent(inout) :: v(0:n - 1)
    integer :: work(n), k
    work = v
    do k = 1, n - 1
      v(k) = sum(work(:k + 1))
    end do
  end subroutine

  subroutine shift(v, first, extra)
    !$acc routine seq
    integer, intent(in) :: first
    integer, intent(inout), target :: v(first:)
    integer, intent(in), optional :: extra(*)
    integer, pointer :: tail(:), head
    tail => v(first + 1:)
    head => v(first)
    tail = tail + ubound(v, 1) + head
    if (present(extra)) head = extra(2)
    nullify (tail)
    if (associated(tail) .or. .not. associated(head, v(first))) head = -1
  end subroutine
end module

program procedures
  use vectors
  implicit none
  integer, parameter :: n = 21
  integer :: r(n, 24, 2), columns(6, n, 2), pass, i, bias
  type(vector) :: v, pair(2)
  type(tagged) :: t

  bias = 3
  r = 1
  columns = 2
  do pass = 1, 2
    !$acc parallel loop if(pass == 2) copy(r, columns) private(v, pair, t)
    do i = 1, n
      v = i
      pair = [v, vector(3, 4)] + v
      t = tagged(x=i)
      call t%stretch(by=3)
      call v%stretch()
      r(i, 1:4, pass) = [v%length(), t%length() + t%tag, pair(2)%y, 5*v]
      r(i, 5:7, pass) = [i, 2, 3] .cross.r(i, 1:3, pass)
      r(i, 8:9, pass) = twice(r(i, 1:2, pass)) + int(twice(real(i)))
      r(i, 10:11, pass) = twice(reshape(r(i, 1:6, pass), [3, 2]))
      r(i, 12, pass) = factorial(mod(i, 6))
      call prefix_sums(4, r(i, 13:16, pass))
      call prefix_sums(3, columns(2, i, pass))
      call prefix_sums(6, columns(:, i, pass))
      call shift(r(i, 17:19, pass), i)
      call shift(first=-2, extra=[7, i], v=r(i, 22:20:-1, pass))
      call record(r(i, 23, pass))
      r(i, 24, pass) = biased(i)
    end do
  end do
  if (any(r(:, :, 1) /= r(:, :, 2))) then
    print *, 'first difference at', findloc(r(:, :, 1) /= r(:, :, 2), .true.)
    error stop 1
  end if
  if (any(columns(:, :, 1) /= columns(:, :, 2))) error stop 'sequence association'
  print '(a)', 'PASS'
contains
  subroutine record(slot)
    integer, intent(inout) :: slot
    if (mod(i, 2) == 0) return
    slot = v%x + biased(slot)
  end subroutine

  integer function biased(k)
    !$acc routine seq
    integer, intent(in) :: k
    biased = k + bias
  end function
end program
