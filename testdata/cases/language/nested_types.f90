! Components at any depth: fixed paths, paths that vary in the loop, members mapped without their parent, whole
! objects passed to routines, associate names and select type around a region. Needs separate device memory.
module meshes
  implicit none
  type :: field
    integer :: halo = 1
    real(8), allocatable :: f(:, :)
    real(8), pointer :: gain => null()
  end type
  type, abstract :: named
  end type
  type, extends(named) :: mesh
    integer :: n = 0
    character(:), allocatable :: title
    type(field), allocatable :: q(:)
    type(field) :: spare
  contains
    procedure :: rows
    procedure, non_overridable :: weight
  end type
  type :: particle
    real :: position(3)
    integer(1) :: charge
  end type
contains
  real(8) function column_sum(this, j)
    !$acc routine seq
    type(field), intent(in) :: this
    integer, intent(in) :: j
    column_sum = sum(this%f(:, j)) + this%halo
  end function

  pure integer function rows(this)
    class(mesh), intent(in) :: this
    rows = this%n
  end function

  pure integer function weight(this)
    class(mesh), intent(in) :: this
    weight = this%spare%halo
  end function

  ! The host chooses the binding that gives the loop's bound.
  integer function count_rows(this)
    class(mesh), intent(inout) :: this
    integer :: i
    count_rows = 0
    !$acc parallel loop reduction(+:count_rows)
    do i = 1, this%rows()
      count_rows = count_rows + this%weight()
    end do
  end function

  subroutine scale_spare(object)
    class(named), intent(inout) :: object
    integer :: i
    select type (object)
    type is (mesh)
      !$acc parallel loop
      do i = 1, object%n
        object%spare%f(i, 1) = object%spare%f(i, 1)*object%spare%gain
      end do
    end select
  end subroutine
end module

program nested_types
  use meshes
  implicit none
  integer, parameter :: n = 9
  type(mesh) :: m
  type(particle) :: swarm(n), p
  real(8) :: sums(3)
  integer, allocatable :: last
  integer :: i, j, k

  m%n = n
  allocate (m%q(3), m%spare%f(n, 2), m%spare%gain, last)
  m%spare%f = 1
  m%spare%gain = 3
  do k = 1, 3
    allocate (m%q(k)%f(0:n, k))
    m%q(k)%f = k
  end do

  k = 2
  !$acc data copy(m%q(2)%f)
  !$acc parallel loop present(m%q(k)%f)
  do i = 0, m%n
    m%q(k)%f(i, 2) = m%q(k)%f(i, 1) + i + m%q(k)%halo
  end do
  !$acc end data
  if (any(m%q(2)%f(:, 2) /= [(3 + i, i=0, n)])) error stop 'a member without its parent'

  k = -huge(k)/16
  !$acc parallel loop copyout(sums)
  do i = 1, 3
    sums(i) = i
    if (k > 0) sums(i) = m%q(k)%f(i, 1) + m%q(k + 1)%halo
  end do
  if (any(sums /= [1, 2, 3])) error stop 'an element that is not there'

  !$acc enter data copyin(m%q)
  do k = 1, 3
    !$acc enter data copyin(m%q(k)%f)
  end do
  !$acc parallel loop gang copyout(sums)
  do k = 1, 3
    !$acc loop vector
    do j = lbound(m%q(k)%f, 1), n
      m%q(k)%f(j, 1) = size(m%q(k)%f, 2)*10
    end do
    sums(k) = column_sum(m%q(k), 1) + merge(100, 0, associated(m%q(k)%gain))
  end do
  do k = 1, 3
    !$acc exit data copyout(m%q(k)%f)
  end do
  !$acc exit data delete(m%q)
  if (any(sums /= [101, 201, 301]) .or. any(m%q(3)%f(:, 1) /= 30)) error stop 'a path that varies'

  if (count_rows(m) /= n) error stop 'a bound from a binding'
  call scale_spare(m)
  associate (first => m%spare%f(:, 1), second => m%spare%f(n:1:-1, 2), count => m%n)
    !$acc data copy(m%spare%f)
    !$acc parallel loop present(first, second)
    do i = 1, count
      second(i) = first(i) + i
    end do
    !$acc end data
  end associate
  if (any(m%spare%f(:, 2) /= [(13 - i, i=1, n)])) error stop 'select type or associate'

  !$acc parallel loop private(p) copyout(swarm)
  do i = 1, n
    p%position = i
    p%charge = int(-i, 1)
    swarm(i) = p
  end do
  !$acc kernels
  swarm%position(2) = swarm(n:1:-1)%charge
  !$acc end kernels
  if (any(swarm%position(2) /= [(i - 10, i=1, n)]) .or. swarm(4)%position(3) /= 4) error stop 'a component of each element'

  !$acc serial
  last = 5
  !$acc end serial
  if (last /= 5) error stop 'an allocatable scalar is copied'
  print '(a)', 'PASS'
end program
