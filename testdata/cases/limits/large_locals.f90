! Local arrays of routines work at any size: sized by the launch, sized by each thread, fixed, nested and recursive.
module columns
  implicit none
contains
  ! The launcher can size these: by an argument, and by an argument's shape.
  subroutine filter(column, total)
    !$acc routine seq
    real(8), intent(in) :: column(:)
    real(8), intent(out) :: total
    real(8) :: work(size(column))
    work = column + 1
    total = ramp(size(column), int(work(2))) + sum(work)
  end subroutine

  pure real(8) function ramp(n, seed)
    !$acc routine seq
    integer, intent(in) :: n, seed
    real(8) :: steps(n)
    real(8), allocatable :: twice(:, :)
    integer :: k
    ramp = 0
    if (n < 1) return
    allocate (twice(2, n))
    do k = 1, n
      steps(k) = mod(seed + k, 11)
    end do
    twice(1, :) = steps
    twice(2, :) = steps(n:1:-1)
    ramp = sum(twice(1, :)*twice(2, :))
  end function

  ! More than the 512 KiB that CUDA lets a thread have.
  pure integer function sieve(limit)
    !$acc routine seq
    integer, intent(in) :: limit
    integer :: marks(200000), k
    marks(:limit) = 0
    marks(200000) = limit
    do k = 2, limit
      if (marks(k) == 0) marks(2*k:limit:k) = 1
    end do
    sieve = marks(200000 - marks(2)) - sum(marks(:limit))
  end function

  recursive pure integer function nested(depth, width) result(total)
    !$acc routine seq
    integer, intent(in) :: depth, width
    integer :: own(width + depth), fixed(300)
    own = depth
    fixed = width
    total = 0
    if (depth > 0) total = nested(depth - 1, width)
    total = total + own(1 + mod(total, width)) + fixed(1 + mod(total, 300))
  end function
end module

program large_locals
  use columns
  implicit none
  integer, parameter :: n = 3000
  real(8), allocatable :: field(:, :)
  real(8) :: got(n), want
  integer :: counts(n), sizes(n), i, k, g

  allocate (field(500, n))
  field = reshape([(mod(i, 13), i=1, size(field))], shape(field))
  !$acc parallel loop
  do i = 1, n
    call filter(field(:, i), got(i))
  end do
  do i = 1, n
    call filter(field(:, i), want)
    if (got(i) /= want) error stop 'sized by the launch'
  end do

  sizes = [(merge(60000, mod(37*i, 900), mod(i, 100) == 0), i=1, n)]
  !$acc parallel loop
  do i = 1, n
    got(i) = ramp(sizes(i), i)
  end do
  if (any(got /= [(ramp(sizes(i), i), i=1, n)])) error stop 'sized by each thread'

  !$acc parallel loop
  do i = 1, n
    counts(i) = sieve(2 + mod(i, 50))
  end do
  if (any(counts /= [(sieve(2 + mod(i, 50)), i=1, n)])) error stop 'fixed'

  !$acc parallel loop gang vector num_gangs(9)
  do i = 1, n
    counts(i) = sieve(2 + mod(i, 50)) + nested(mod(i, 30), 100)
  end do
  if (any(counts /= [(sieve(2 + mod(i, 50)) + nested(mod(i, 30), 100), i=1, n)])) error stop 'recursive'

  ! A gang holds an array while its lanes take theirs.
  !$acc parallel loop gang
  do g = 1, 300
    block
      real(8) :: row(sizes(g) + 1)
      !$acc loop vector
      do k = 1, sizes(g) + 1
        row(k) = ramp(merge(sizes(g), 3, k <= 2), k)
      end do
      got(g) = row(1) + row(sizes(g) + 1)
    end block
  end do
  do g = 1, 300
    if (got(g) /= ramp(sizes(g), 1) + ramp(merge(sizes(g), 3, sizes(g) < 2), sizes(g) + 1)) error stop 'gang'
  end do
  print '(a)', 'PASS'
end program
