! A loop runs on one thread if OpenMP's clauses would be refused, or would not reach all the uses of a variable.
! settings: multicore
! compiler-flags: -fopenmp
module settings
  implicit none
  integer :: scale
  !$omp threadprivate(scale)
  type :: pair
    integer :: count, total
  end type
end module

program one_thread
  use settings
  implicit none
  integer, parameter :: n = 20000
  integer :: a(n), b(n), i, t, listed, max
  integer, allocatable :: bins(:)
  type(pair) :: both
  namelist /input/ listed

  !$acc parallel loop
  do i = 1, n
    a(i) = host_index()
  end do
  call expect(1, 'an index that an internal procedure reads')

  !$acc parallel loop private(t)
  do i = 1, n
    call set_t(2*i)
    a(i) = t
  end do
  call expect(2, 'a temporary that an internal procedure sets')

  t = 0
  b = 0
  !$acc kernels
  call add_indices(a)
  call add_indices(b)
  !$acc end kernels
  call expect(3, 'a loop in an internal procedure')

  scale = 4
  !$acc parallel loop
  do i = 1, n
    a(i) = scale*i
  end do
  call expect(4, 'threadprivate')

  !$acc parallel loop
  do i = 1, n
    listed = 5*i
    a(i) = listed
  end do
  call expect(5, 'namelist')

  max = 0
  !$acc parallel loop reduction(max:max)
  do i = 1, n
    if (i > max) max = i
  end do
  if (max /= n) error stop 'a hidden operator'

  both = pair(0, 0)
  !$acc parallel loop reduction(+:both)
  do i = 1, n
    both%count = both%count + 1
    both%total = both%total + 2
  end do
  if (both%count /= n .or. both%total /= 2*n) error stop 'a reduced object'

  !$acc parallel loop reduction(+:bins)
  do i = 1, n
    if (allocated(bins)) bins(1) = bins(1) + 1
  end do
  call count_if_asked()
  print '(a)', 'PASS'
contains
  integer function host_index()
    host_index = i
  end function

  subroutine set_t(value)
    integer, intent(in) :: value
    t = value
  end subroutine

  subroutine add_indices(x)
    integer :: x(n), k
    do k = 1, n
      x(k) = x(k) + k*max0(1, -t)
    end do
  end subroutine

  subroutine count_if_asked(total)
    integer, optional :: total
    integer :: k
    !$acc parallel loop reduction(+:total)
    do k = 1, n
      if (present(total)) total = total + 1
    end do
  end subroutine

  subroutine expect(factor, what)
    integer :: factor, k
    character(*) :: what
    if (any(a /= [(factor*k, k=1, n)])) error stop what
  end subroutine
end program
