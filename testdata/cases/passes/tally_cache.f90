! Atomic updates of components in an array of derived types go through a cache of addresses.
! They run on the host, then on the device.
program main
  implicit none
  integer, parameter :: n = 20000
  type statistics
    integer :: lowest(-2:5), seen(n)
    integer(8) :: bits(8)
    real :: highest(4, 2)
    real(8), allocatable :: sums(:)
    integer, pointer :: counts(:), same(:)
  end type
  real(8), allocatable :: wanted(:)

  wanted = results(.false.)
  if (any(results(.true.) /= wanted)) error stop 'FAIL'
  print '(a)', 'PASS'
contains
  function results(on)
    logical, intent(in) :: on
    real(8), allocatable :: results(:)
    type(statistics), target :: s(0:1)
    integer, target :: counts(2*n)
    integer, pointer :: seen(:)
    integer :: i, k

    counts = 2
    do k = 0, 1
      s(k) = statistics(50, 0, 1, -1e6, [(1d0, i = 1, n)], counts, counts)
    end do
    seen => s(1)%seen
    !$acc data copy(s, s(0)%sums, s(1)%sums, s(0)%counts, s(1)%counts, s(0)%same) if(on)
    !$acc parallel loop private(k) if(on) ! optimised: tally
    do i = 1, n
      k = mod(i, 2)
      !$acc atomic
      s(k)%sums(mod(520*i, n) + 1) = s(k)%sums(mod(520*i, n) + 1) - i
    end do
    !$acc parallel loop private(k) if(on) ! optimised: tally
    do i = 1, n
      k = mod(i, 2)
      !$acc atomic
      s(k)%lowest(mod(i, 7) - 2) = min(s(k)%lowest(mod(i, 7) - 2), i + 45)
    end do
    !$acc parallel loop private(k) if(on) ! optimised: tally
    do i = 1, n
      k = mod(i, 2)
      !$acc atomic
      s(k)%highest(mod(i, 3) + 1, 2) = max(-real(i), s(k)%highest(mod(i, 3) + 1, 2))
    end do
    !$acc parallel loop private(k) if(on) ! optimised: tally
    do i = 1, n
      k = mod(i, 2)
      !$acc atomic
      s(k)%bits(mod(i, 7) + 1) = ieor(s(k)%bits(mod(i, 7) + 1), 1009_8*i*i)
    end do
    !$acc parallel loop private(k) if(on) ! optimised: tally
    do i = 1, n
      k = mod(i, 2)
      !$acc atomic
      s(k)%counts(i/3 + 1) = s(k)%counts(i/3 + 1) + 1
    end do

    ! An iteration reads its own update: through another component, as the target, in a section and through a pointer.
    !$acc parallel loop private(k) if(on)
    do i = 1, n
      k = mod(i, 2)
      !$acc atomic
      s(k)%counts(i) = s(k)%counts(i) + i
      s(0)%same(n + i) = s(0)%same(i)
    end do
    !$acc parallel loop private(k) present(counts) if(on)
    do i = 1, n
      k = mod(i, 2)
      !$acc atomic
      s(k)%counts(i) = s(k)%counts(i) + 3
      counts(n + i) = counts(n + i) + counts(i)
    end do
    !$acc parallel loop private(k) if(on)
    do i = 1, n
      k = mod(i, 2)
      !$acc atomic
      s(k)%sums(i) = s(k)%sums(i) + 5
      counts(i) = counts(i) + int(sum(s(k)%sums(i:i)))
    end do
    !$acc parallel loop private(k) present(seen) if(on)
    do i = 1, n
      k = mod(i, 2)
      !$acc atomic
      s(k)%seen(i) = s(k)%seen(i) + 3
      counts(i) = counts(i) + seen(i)
    end do
    !$acc end data
    results = [real(8) :: (s(k)%lowest, s(k)%seen, s(k)%bits, s(k)%highest, s(k)%sums, k = 0, 1), counts]
  end function
end program
