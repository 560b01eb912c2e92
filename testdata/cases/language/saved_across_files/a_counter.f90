! A routine's saved variables have one copy on the device, however many files inline the routine.
! A saved array that each call writes before it reads is each thread's own.
module counter
  implicit none
contains
  integer function next()
    !$acc routine seq
    integer, save :: calls = 0, history(2, 3) = 7
    calls = calls + 1
    history(1, calls) = 10*calls
    next = calls + sum(history(1, :))
  end function

  integer function spread_out(k)
    !$acc routine seq
    integer, intent(in) :: k
    integer :: work(3), j
    save
    do j = 1, 3
      work(j) = j*k
    end do
    spread_out = work(1) + work(3)
  end function

  subroutine first_call(value)
    integer, intent(out) :: value
    !$acc serial copyout(value)
    value = next()
    !$acc end serial
  end subroutine
end module
