! A reduction may name an allocatable that is not allocated, if the loop does not reach it.
! settings: multicore gnu
program unallocated_reduction
  implicit none
  integer, parameter :: n = 20000
  integer, allocatable :: bins(:), table(:, :), total

  call count_all(.false.)
  if (allocated(bins) .or. allocated(table) .or. allocated(total)) error stop 'an allocation was left'
  allocate (bins(0:1), table(2, 2), total, source=0)
  call count_all(.true.)
  if (any(bins /= n) .or. table(1, 2) /= n .or. total /= 2*n) error stop 'a wrong sum'
  print '(a)', 'PASS'
contains
  subroutine count_all(is_wanted)
    logical, intent(in) :: is_wanted
    integer :: i, trips

    trips = 0
    !$acc parallel loop reduction(+:bins, total, trips) reduction(max:table)
    do i = 1, n
      trips = trips + 1
      if (.not. is_wanted) cycle
      bins(mod(i, 2)) = bins(mod(i, 2)) + 1
      table(1, 2) = max(table(1, 2), i)
      total = total + 1
    end do
    if (trips /= n) error stop 'a plain sum'

    !$acc parallel reduction(+:bins)
    !$acc loop
    do 10 i = 1, n
      if (is_wanted) bins(mod(i, 2)) = bins(mod(i, 2)) + 1
10  continue
    !$acc end parallel

    !$acc kernels
    do concurrent(i=1:n)
      if (is_wanted) total = total + 1
    end do
    !$acc end kernels
  end subroutine
end program
