! Every Fortran form of atomic under contention: operators and intrinsics with the target on either side, each kind,
! components, mixed types, and the three forms of capture.
program atomic_every_form
  implicit none
  integer, parameter :: n = 777
  type tally
    integer(1) :: tiny
    integer(2) :: small
    integer(8) :: wide
  end type
  type(tally) :: t
  integer :: bits(3), low, high, chain, truncated, x(3), v(n, 3), last, i
  real :: single, seen(n)
  real(8) :: scaled, halved, top
  complex :: z
  logical :: flags(4)

  t = tally(0, 0, 0); bits = [-1, 0, 0]; low = 5; high = 0; chain = 0; truncated = 0; x = 0; last = -1
  single = 0; scaled = 1; halved = 1024; top = -1; z = 0; flags = [.true., .false., .true., .false.]
  !$acc parallel loop copy(t, low, high, chain, truncated, last, single, scaled, halved, top, z)
  do i = 1, n
    !$acc atomic
    t%tiny = t%tiny + merge(1_1, 0_1, i <= 100)
    !$acc atomic update
    t%small = t%small - 1
    !$acc end atomic
    !$acc atomic
    t%wide = 2_8**33 + t%wide
    !$acc atomic
    bits(1) = iand(bits(1), not(2**mod(i, 8)))
    !$acc atomic
    bits(2) = ior(2**mod(i, 8), bits(2))
    !$acc atomic
    bits(3) = ieor(bits(3), 5)
    !$acc atomic
    low = min(-i, 3, low)
    !$acc atomic
    high = max(high, i, 2*i)
    !$acc atomic
    chain = chain + i - 1 + third(i)
    !$acc atomic
    truncated = truncated + 1.5
    !$acc atomic
    single = single - 0.5d0
    !$acc atomic
    scaled = merge(2, 1, i <= 10)*scaled
    !$acc atomic
    halved = halved/merge(2, 1, i <= 3)
    !$acc atomic
    top = max(top, dble(i))
    !$acc atomic
    z = z + (1, 2)
    !$acc atomic
    flags(1) = flags(1) .and. i /= 400
    !$acc atomic
    flags(2) = i == 400 .or. flags(2)
    !$acc atomic
    flags(3) = flags(3) .eqv. .false.
    !$acc atomic
    flags(4) = .true. .neqv. flags(4)

    !$acc atomic capture
    v(i, 1) = x(1)
    x(1) = x(1) + 1
    !$acc end atomic
    !$acc atomic capture
    x(2 + third(0)) = x(2 + third(0)) - 1
    v(i, 2) = x(2 + third(0))
    !$acc end atomic
    !$acc atomic capture
    v(i, 3) = x(3)
    x(3) = i
    !$acc end atomic
    !$acc atomic write
    last = third(i)
    !$acc atomic read
    seen(i) = last
  end do

  if (t%tiny /= 100 .or. t%small /= -n .or. t%wide /= n*2_8**33) error stop 'integer kinds'
  if (any(bits /= [not(255), 255, 5])) error stop 'bits'
  if (low /= -n .or. high /= 2*n .or. top /= n) error stop 'min and max'
  if (chain /= n*(n - 1)/2 + n .or. truncated /= n) error stop 'longer expressions'
  if (single /= -0.5*n .or. scaled /= 1024 .or. halved /= 128 .or. z /= cmplx(n, 2*n)) error stop 'reals'
  if (any(flags .neqv. [.false., .true., .false., .true.])) error stop 'logicals'
  do i = 1, n
    if (count(v(:, 1) == i - 1) /= 1 .or. count(v(:, 2) == -i) /= 1) error stop 'capture'
  end do
  if (sum(v(:, 3)) + x(3) /= n*(n + 1)/2) error stop 'swap'
  if (any(seen < 0 .or. seen > 2) .or. last < 0) error stop 'read and write'
  print '(a)', 'PASS'
contains
  pure integer function third(k)
    !$acc routine seq
    integer, intent(in) :: k
    third = mod(k, 3)
  end function
end program
