! Mapping or updating an object acts on its allocated components too: at any depth, in arrays of objects, and for
! implicit maps. A component's own clause takes precedence.
! Needs separate device memory.
! accx-options: --openmp-target
! compiler-flags: -fopenmp
module meshes
  implicit none
  type :: cell
    real(8), allocatable :: h(:, :), unused(:)
    integer, allocatable :: tag
  end type
  type, extends(cell) :: corner
    integer :: side = 0
  end type
  type :: mesh
    integer :: steps = 0
    type(corner) :: corners(2)
    type(cell), allocatable :: cells(:)
    character(:), allocatable :: title
  end type
  type :: link
    integer :: value
    type(link), allocatable :: next
  end type
contains
  subroutine fill(c, value)
    class(cell), intent(inout) :: c
    integer, intent(in) :: value
    if (.not. allocated(c%h)) allocate (c%h(0:2, 2), c%tag)
    c%h = value
    c%tag = value
  end subroutine

  subroutine double(c)
    !$omp declare target
    type(cell), intent(inout) :: c
    c%h(:, :) = 2*c%h
    if (.not. allocated(c%unused)) c%tag = 2*c%tag
  end subroutine

  subroutine expect(c, value, what)
    class(cell), intent(in) :: c
    integer, intent(in) :: value
    character(*), intent(in) :: what
    if (all(c%h == value) .and. c%tag == value .and. lbound(c%h, 1) == 0 .and. .not. allocated(c%unused)) return
    print *, what, c%h, c%tag
    error stop
  end subroutine
end module

program deep_copy
  use meshes
  implicit none
  type(mesh) :: m
  type(cell) :: one
  type(link) :: chain
  integer :: i, k

  allocate (m%cells(5))
  m%title = 'grid'
  do i = 1, 5
    call fill(m%cells(i), i)
  end do
  call fill(m%corners(2), 7)
  call fill(one, 1)

  !$omp target teams distribute parallel do
  do i = 1, 5
    call double(m%cells(i))
  end do
  call expect(m%cells(5), 10, 'implicit')

  !$omp target enter data map(to: m)
  call fill(m%cells(2), -1)
  call fill(m%cells(3), 30)
  call fill(m%corners(2), -1)
  !$omp target update to(m%cells(3:4))
  !$omp target teams distribute parallel do
  do i = 1, 5
    call double(m%cells(i))
    if (i == 1) call double(m%corners(2)%cell)
  end do
  call expect(m%cells(1), 2, 'still on the device')
  !$omp target update from(m%cells(1))
  call expect(m%cells(1), 4, 'update of an element')
  call expect(m%cells(2), -1, 'its neighbour')
  !$omp target exit data map(from: m)
  call expect(m%cells(2), 8, 'exit data')
  call expect(m%cells(3), 60, 'update of a section')
  call expect(m%corners(2), 14, 'inherited')
  if (m%title /= 'grid' .or. allocated(m%corners(1)%h)) error stop 'descriptors'

  !$omp target map(to: m, one)
  m%steps = 1
  m%cells(1)%h(0, 1) = 0
  one%h(1, 1) = 0
  !$omp end target
  call expect(m%cells(1), 4, 'map(to)')
  call expect(one, 1, 'map(to) of a scalar')
  if (m%steps /= 0) error stop 'map(to) of a plain component'

  !$omp target data map(from: one)
  !$omp target
  one%h(:, :) = 3
  one%tag = 3
  call double(one)
  !$omp end target
  call expect(one, 1, 'before the end of the data construct')
  !$omp end target data
  call expect(one, 6, 'map(from)')

  !$omp target map(tofrom: one) map(to: one%h)
  call double(one)
  !$omp end target
  if (any(one%h /= 6) .or. one%tag /= 12) error stop 'a clause of its own'

  !$omp target enter data map(to: one, one%h)
  call fill(one, 4)
  !$omp target map(always, tofrom: one)
  call double(one)
  !$omp end target
  call expect(one, 8, 'always')
  call fill(one, 0)
  !$omp target exit data map(from: one)
  call expect(one, 8, 'one reference for each directive')

  allocate (chain%next)
  allocate (chain%next%next)
  chain%next%next%value = 5
  !$omp target data map(to: chain)
  chain%next%next%value = 6
  !$omp target map(from: k)
  k = chain%next%next%value
  !$omp end target
  !$omp end target data
  if (k /= 5) error stop 'recursive type'
  print '(a)', 'PASS'
end program
