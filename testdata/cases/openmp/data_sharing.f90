! OpenMP's rules for variables that no map clause names, lastprivate, and directives inside regions and routines.
! Needs separate device memory.
! accx-options: --openmp-target
! compiler-flags: -fopenmp
! flang 19 refuses `distribute` in a routine.
! settings: gnu sanitized nvcc gpu
module sharing_tables
  implicit none
  integer :: linked = 1
  !$omp declare target link(linked)
contains
  ! The private copy leaves the routine's own variable alone.
  integer function kept(n)
    !$omp declare target
    integer, intent(in) :: n
    integer :: i, t, total
    t = 7; total = 0
    !$omp parallel do private(t) reduction(+:total)
    do i = 1, n
      t = i
      total = total + t
    end do
    kept = 100*t + total
  end function

  subroutine add_one(a)
    !$omp declare target
    integer :: a(50), i
    !$omp distribute
    do i = 1, 50
      a(i) = a(i) + 1
    end do
  end subroutine
end module

program data_sharing
  use sharing_tables
  implicit none
  integer, parameter :: n = 500
  integer, target :: aim
  integer, allocatable :: held
  integer :: a(n), b(50), i, j, k, total, next, last, one
  character :: letter

  ! These scalars are mapped, so a region reads and writes the device's copies.
  aim = 1; held = 2; letter = 'a'
  !$omp target enter data map(to: aim, held)
  aim = 10; held = 20
  !$omp target map(from: k)
  k = aim + held
  letter = 'b'
  linked = 5
  !$omp end target
  !$omp target exit data map(delete: aim, held)
  if (k /= 3 .or. letter /= 'b' .or. linked /= 5) error stop 'mapped scalars'
  !$omp target data map(tofrom: aim)
  !$omp target teams distribute parallel do
  do i = 1, n
    if (i == 77) aim = i
  end do
  !$omp end target data
  !$omp target defaultmap(firstprivate: scalar) map(from: k)
  aim = aim + 1 ! warns: lost-scalar
  k = aim
  !$omp end target
  if (aim /= 77 .or. k /= 78) error stop 'target attribute'

  ! A reduction on an inner directive does not map its variable.
  total = 3
  !$omp target
  !$omp teams distribute parallel do reduction(+:total) ! warns: lost-scalar
  do i = 1, n
    total = total + 1
  end do
  !$omp end target
  !$omp target map(from: k)
  !$omp parallel do reduction(+:total)
  do i = 1, n
    total = total + 1
  end do
  !$omp end parallel do
  k = total
  !$omp end target
  if (total /= 3 .or. k /= n + 3) error stop 'inner reductions'

  ! All the threads share the region's one copy of a firstprivate scalar.
  next = 0; a = 0
  !$omp target teams distribute parallel do private(k)
  do i = 1, n
    !$omp atomic capture
    next = next + 1
    k = next
    !$omp end atomic
    a(k) = 1
  end do
  next = 0
  if (any(a /= 1)) error stop 'shared counter'

  !$omp target teams distribute parallel do collapse(2) lastprivate(last, j)
  do j = 1, 20, 3
    do i = 1, 10
      last = i*j
      if (mod(i, 2) == 0) cycle
      last = -1
    end do
  end do
  if (last /= 190 .or. j /= 22) error stop 'lastprivate'
  i = 0
  !$omp target map(tofrom: i)
  !$omp simd
  do i = 1, n
    a(i) = i
  end do
  !$omp end target
  if (i /= n + 1) error stop 'simd index'

  one = command_argument_count() + 1
  total = 0
  !$omp target
  !$omp teams distribute parallel do num_teams(one) num_threads(one) firstprivate(total)
  do i = 1, n
    total = total + a(i)
    a(i) = total
  end do
  !$omp end teams distribute parallel do
  !$omp end target
  if (a(n) /= n*(n + 1)/2) error stop 'one thread'

  b = 0
  !$omp target teams num_teams(3)
  call add_one(b)
  !$omp end target teams
  !$omp target map(from: k)
  k = kept(4)
  !$omp end target
  if (any(b /= 1) .or. k /= 710) error stop 'routines'

  ! The host's copy of a region is run by the one thread that reaches it.
  !$omp parallel num_threads(2)
  !$omp single
  !$omp target teams if(one < 0)
  !$omp distribute parallel do
  do i = 1, 50
    b(i) = b(i) + 1
  end do
  !$omp end distribute parallel do
  !$omp end target teams
  !$omp end single
  !$omp end parallel
  if (any(b /= 2)) error stop 'on the host'
  print '(a)', 'PASS'
end program
