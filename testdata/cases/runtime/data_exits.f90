! Every way out of a procedure with declare ends its data lifetime, and so does a branch out of a data construct (an
! extension). A declared allocatable follows allocate and deallocate. Needs separate device memory.
module store
  implicit none
  private
  public :: kept, leave, branch
  integer, allocatable :: kept(:)
  !$acc declare create(kept)
contains
  subroutine leave(a, how)
    integer :: a(2), how
    !$acc declare copy(a)
    !$acc kernels
    a = how
    !$acc end kernels
    if (how == 1) return
    if (how == 2) goto 20
    if (how == 3) goto 30
10  if (how == 4) &
      return; if (how == 5) then; return; end if
    if (how < 0) goto 10
20  return
30 end subroutine

  subroutine branch(a, b, how)
    integer :: a(2), b(2), how, trip
    !$acc data copy(b)
    outer: do trip = 1, 2
      !$acc data copy(a)
      !$acc kernels
      a = a + 1
      b = b + 1
      !$acc end kernels
      do
        if (how == 1) cycle outer
        if (how == 2) exit outer
        if (how == 3) return
        if (how == 4) goto 10
        exit
      end do
      !$acc end data
    end do outer
    !$acc end data
10 end subroutine
end module

program data_exits
  use openacc
  use store
  implicit none
  integer, parameter :: trips(5) = [2, 1, 1, 1, 2]
  integer :: a(2), b(2), how, status

  do how = 1, 6
    call leave(a, how)
    if (any(a /= how) .or. acc_is_present(a)) error stop 'declare'
  end do
  do how = 1, 5
    a = 0
    b = 0
    call branch(a, b, how)
    if (any([a, b] /= trips(how)) .or. acc_is_present(a) .or. acc_is_present(b)) error stop 'data'
  end do
  do how = 1, 2
    if (.not. allocated(kept)) allocate (kept(how), stat=status)
    !$acc kernels present(kept)
    kept = how
    !$acc end kernels
    !$acc update self(kept)
    if (sum(kept) /= how**2) error stop 'allocatable'
    if (how > 0) deallocate (kept)
  end do
  print '(a)', 'PASS'
end program
