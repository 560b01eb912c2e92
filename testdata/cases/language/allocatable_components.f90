! Locals, results and private objects allocate their components on the device, and assignment copies them. Other objects
! are assigned in place.
module polynomials
  implicit none
  type :: poly
    integer :: tag = 0
    real, allocatable :: c(:)
    real, allocatable :: scale
  end type
  type :: family
    type(poly) :: first
    type(poly), allocatable :: others(:)
  end type
  type, extends(poly) :: weighted
    integer, allocatable :: weights(:, :)
  end type
  interface operator(+)
    procedure plus
  end interface
contains
  pure function constant(n, value) result(p)
    !$acc routine seq
    integer, intent(in) :: n
    real, intent(in) :: value
    type(poly) :: p
    p%tag = n
    if (n == 0) return
    allocate (p%c(0:n - 1), source=value)
    p%scale = value
  end function

  pure type(poly) function plus(a, b)
    type(poly), intent(in) :: a, b
    plus = a
    if (allocated(b%c)) plus%c = [plus%c, b%c]
  end function

  pure subroutine restart(p, n)
    type(poly), intent(out) :: p
    integer, intent(in) :: n
    allocate (p%c(n))
    p%c = 1
  end subroutine

  ! Gives 3 n + 19. gfortran 12 cannot run it on the host.
  pure real function constructed(n)
    !$acc routine seq
    integer, intent(in) :: n
    type(poly) :: p, empty
    type(family) :: f
    type(weighted) :: w
    real :: shifted(-1:1)
    integer :: k
    shifted = n
    p = poly(1, shifted, 2.)
    do k = 1, 2
      p = poly(c=[p%c, real(k)], scale=p%scale + lbound(p%c, 1)) + poly(0, [3., 4.])
    end do
    f = family(poly(2, p%c(2:), empty%scale))
    w = weighted(3, f%first%c, null(), reshape([1, 2, 3, n], [2, 2]))
    constructed = sum(w%c) + w%weights(2, 2) + p%scale + merge(100, 0, allocated(f%first%scale))
  end function

  pure real function nested(n)
    !$acc routine seq
    integer, intent(in) :: n
    type(family) :: f, g
    integer :: k
    allocate (f%others(2))
    do k = 1, 3
      f%others(2) = constant(k, 1.) + f%others(2)
      if (k == n) exit
    end do
    f%first = f%others(2)
    g = f
    g = g
    f%others(2)%c = 0
    deallocate (f%others)
    call restart(g%first, 10)
    nested = sum(g%others(2)%c) + sum(g%first%c) + merge(100, 0, allocated(f%others))
  end function
end module

program allocatable_components
  use openacc
  use polynomials
  implicit none
  type(poly) :: p, q, base, kept
  real :: got(3, 40), expected(3, 40)
  integer :: i, k

  base = constant(2, 5.)
  !$acc parallel loop private(p, q) copyin(base, base%c, base%scale) copyout(got)
  do i = 1, 40
    got(:, i) = 0
    p = base + constant(mod(i, 3), real(i))
    if (i == 7) cycle
    call restart(q, i)
    got(:, i) = [sum(p%c) + p%scale + lbound(p%c, 1), sum(q%c), nested(i) + 3*i + 19.]
    if (.not. acc_on_device(acc_device_host)) got(3, i) = nested(i) + constructed(i)
  end do
  do i = 1, 40
    p = base + constant(mod(i, 3), real(i))
    expected(:, i) = merge(0, 1, i == 7)*[sum(p%c) + p%scale + lbound(p%c, 1), real(i), nested(i) + 3*i + 19.]
  end do
  if (any(got /= expected)) error stop 'owned'

  kept = constant(2, 0.)
  !$acc parallel loop gang private(p)
  do i = 1, 1
    p = base
    !$acc loop vector
    do k = 0, 1
      p%c(k) = k
    end do
    kept = p
  end do
  if (any(kept%c /= [0, 1])) error stop 'gang'

  kept%tag = 0
  !$acc serial
  kept = base
  base = constant(2, 8.)
  !$acc end serial
  if (any(kept%c /= 5) .or. kept%scale /= 5 .or. kept%tag /= 2 .or. any(base%c /= 8)) error stop 'in place'
  print *, 'PASS'
end program
