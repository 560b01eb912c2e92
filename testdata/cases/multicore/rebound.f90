! Each thread has its own copy of a private pointer, allocatable or object that the loop associates or allocates.
module rebound_types
  implicit none
  type :: box
    integer, allocatable :: items(:)
  end type
contains
  subroutine pick(p, column)
    !$acc routine seq
    integer, pointer :: p(:)
    integer, target :: column(:)
    p => column
  end subroutine
end module

program rebound
  use rebound_types
  implicit none
  integer, parameter :: m = 50, n = 20000
  integer, allocatable, target :: a(:, :), work(:)
  integer, pointer :: p(:), s
  type(box) :: own
  integer :: i, j

  allocate (a(m, n), source=0)
  !$acc parallel loop private(p, s)
  do j = 1, n
    p => a(:, j)
    s => a(1, j)
    do i = 1, m
      p(i) = p(i) + j
    end do
    s = j
  end do
  call expect(1, 'pointers')

  !$acc parallel loop private(p)
  do j = 1, n
    call pick(p, a(:, j))
    call add(p, j)
  end do
  call expect(2, 'a pointer that a procedure associates')

  !$acc parallel loop gang
  do j = 1, n
    !$acc loop vector private(s)
    do i = 1, m
      s => a(i, j)
      call add_one(s, j)
    end do
  end do
  call expect(3, 'the clause of an inner loop')

  !$acc parallel private(p)
  !$acc loop gang
  do j = 1, n
    p => a(:, j)
    call add(p, j)
  end do
  !$acc end parallel
  call expect(4, 'the clause of the construct')

  !$acc parallel loop private(work)
  do j = 1, n
    allocate (work(m), source=j)
    a(:, j) = a(:, j) + work
    deallocate (work)
  end do
  call expect(5, 'an allocatable')

  !$acc parallel loop private(own)
  do j = 1, n
    allocate (own%items(m), source=j)
    a(:, j) = a(:, j) + own%items
    deallocate (own%items)
  end do
  call expect(6, 'an object')

  !$acc parallel private(work)
  allocate (work(m))
  !$acc loop gang
  do j = 1, n
    work(:) = j
    a(:, j) = a(:, j) + work
  end do
  deallocate (work)
  !$acc end parallel
  call expect(7, 'an allocatable of each gang')
  print '(a)', 'PASS'
contains
  subroutine add(column, value)
    !$acc routine seq
    integer :: column(:), value
    column = column + value
  end subroutine

  subroutine add_one(element, value)
    !$acc routine seq
    integer :: element, value
    element = element + value
  end subroutine

  subroutine expect(times, what)
    integer :: times, k
    character(*) :: what
    do k = 1, n
      if (any(a(:, k) /= times*k)) error stop what
    end do
  end subroutine
end program
