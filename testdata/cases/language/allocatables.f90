! Allocatable results and locals get their shapes in device code, and the host's keep theirs.
module stencils
  implicit none
  type :: table
    private
    real, allocatable :: weights(:)
    integer :: count = 0
  contains
    procedure :: fill, weight
  end type
  type :: workspace
    real, allocatable :: flux(:)
    real :: scale
  end type
  type(table) :: shared_table
contains
  subroutine fill(self, weights)
    class(table), intent(inout) :: self
    real, intent(in) :: weights(:)
    self%weights = weights
    self%count = size(weights)
    !$acc enter data copyin(self, self%weights)
  end subroutine

  real function weight(self, k)
    !$acc routine seq
    class(table), intent(in) :: self
    integer, intent(in) :: k
    weight = self%weights(min(k, self%count))
  end function

  integer function shared_count()
    !$acc routine seq
    shared_count = shared_table%count
  end function

  function differences(x) result(d)
    !$acc routine seq
    real, intent(in) :: x(:)
    real, allocatable :: d(:)
    integer :: k
    allocate (d(0:size(x) - 2))
    do k = 0, size(x) - 2
      d(k) = x(k + 2) - x(k + 1)
    end do
    return
  end function

  function positives(x)
    !$acc routine seq
    real, intent(in) :: x(:)
    real, allocatable :: positives(:)
    positives = pack(x, x > 0)
  end function

  real function spread_of(x, first)
    !$acc routine seq
    integer, intent(in) :: first
    real, intent(in) :: x(first:)
    real, allocatable :: copy(:), centred(:)
    copy = x
    centred = copy - copy(first)
    centred = abs(centred)
    spread_of = maxval(centred) + lbound(copy, 1) + lbound(centred, 1)
  end function
end module

program allocatables
  use stencils
  implicit none
  integer, parameter :: n = 40, m = 6
  real :: a(m, n), on_host(n, 10), on_device(n, 10)
  type(table) :: own
  integer :: i

  a = reshape([(mod(7*i*i, 23) - 9, i=1, m*n)], shape(a))
  call own%fill([3., 5., 8.])
  call shared_table%fill([1., 2.])
  call work(on_host, .false.)
  call work(on_device, .true.)
  if (any(on_host /= on_device)) then
    print *, 'first difference at', findloc(on_host /= on_device, .true.)
    error stop 1
  end if
  print *, 'PASS'
contains
  subroutine work(r, offload)
    real, intent(out) :: r(n, 10)
    logical, intent(in) :: offload
    real, allocatable :: column(:), u(:), v(:), total
    type(workspace) :: scratch, seeded
    integer :: i, step

    seeded = workspace([1, 2, 3], 2)
    allocate (scratch%flux(m), column(m), u(n), v(0:n - 1), total)
    !$acc parallel loop if(offload) private(column)
    do i = 1, n
      column = a(:, i)
      r(i, 1) = sum(differences(differences(column))**2)
      r(i, 2) = size(positives(column)) + sum(positives(-column)) + sum(lbound(differences(column)))
      r(i, 3) = spread_of(column, i)
      r(i, 4) = own%weight(i) + shared_count()
    end do

    !$acc parallel loop if(offload) private(scratch)
    do i = 1, n
      scratch%scale = i
      scratch%flux = a(:, i)*scratch%scale
      r(i, 9) = sum(scratch%flux)
    end do
    !$acc serial if(offload) firstprivate(seeded)
    seeded%flux(2) = seeded%flux(3)*seeded%scale
    r(:, 10) = sum(seeded%flux)
    !$acc end serial
    if (offload .and. seeded%flux(2) /= 2) error stop 2

    !$acc kernels if(offload)
    u = a(1, :)
    do step = 1, 3
      v = cshift(u, step)
      if (step /= 2) u = u + v
    end do
    total = sum(u)
    r(:, 5) = u
    r(:, 6) = v + total
    r(:, 7) = 0
    r(2:, 7) = differences(u)
    r(:, 8) = sum(positives(u))
    !$acc end kernels
  end subroutine
end program
