! Under -fno-automatic, arrays and derived types keep their values too, on every way out of a routine, while the
! threads of a parallel loop still have their own scratch.
! compiler-flags: -fno-automatic
! settings: gnu llvm nvcc gpu
module history
  implicit none
  type :: tally
    integer :: calls = 100
  end type
contains
  integer function remember(k)
    !$acc routine seq
    integer, intent(in) :: k
    integer :: seen(3)
    type(tally) :: t
    t%calls = t%calls + 1
    seen(k) = 10*k
    remember = t%calls
    if (k < 3) return
    remember = remember + sum(seen)
  end function

  integer function scratch(k)
    !$acc routine seq
    integer, intent(in) :: k
    integer :: work(4), j, twice
    do j = 1, 4
      work(j) = k*j
    end do
    call double(sum(work), twice)
    scratch = twice
  end function

  subroutine double(k, twice)
    !$acc routine seq
    integer, intent(in) :: k
    integer, intent(out) :: twice
    twice = 2*k
  end subroutine

  recursive integer function depth(k) result(d)
    !$acc routine seq
    integer, intent(in) :: k
    integer :: mine(1)
    mine(1) = k
    d = 0
    if (k > 0) d = depth(k - 1)
    d = d + mine(1)
  end function
end module

program saved_and_scratch
  use history
  implicit none
  integer :: r(4), s(1000), i
  do i = 1, 3
    !$acc serial
    r(i) = remember(i)
    r(4) = depth(4)
    !$acc end serial
  end do
  !$acc parallel loop
  do i = 1, 1000
    s(i) = scratch(i)
  end do
  if (any(r /= [101, 102, 163, 10]) .or. any(s /= [(20*i, i = 1, 1000)])) then
    print *, 'FAIL', r
    error stop 1
  end if
  print '(a)', 'PASS'
end program
