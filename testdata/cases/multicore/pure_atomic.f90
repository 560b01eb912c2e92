! gfortran refuses OpenMP's `atomic` in a pure procedure, so one thread runs the loops that call one.
! settings: multicore
module counters
  implicit none
contains
  pure subroutine add(total, step)
    !$acc routine seq
    integer, intent(inout) :: total
    integer, intent(in) :: step
    !$acc atomic
    total = total + step
  end subroutine

  elemental subroutine take_ticket(last, ticket)
    !$acc routine seq
    integer, intent(inout) :: last
    integer, intent(out) :: ticket
    !$acc atomic &
    !$acc capture
    last = last + 1
    ticket = last
    !$acc end atomic
  end subroutine
end module

program pure_atomic
  use counters
  implicit none
  integer, parameter :: n = 200000
  integer :: totals(3), tickets(n), i

  totals = 0
  !$acc parallel loop
  do i = 1, n
    call add(totals(1), 2)
    call take_ticket(totals(2), tickets(i))
  end do
  !$acc parallel loop
  do i = 1, n
    call add_twice(totals(3))
    !$acc atomic
    totals(3) = totals(3) + 1
  end do
  if (any(totals /= [2*n, n, 3*n]) .or. sum(int(tickets, 8)) /= n*(n + 1_8)/2) error stop 'a lost update'
  print '(a)', 'PASS'
contains
  pure subroutine add_twice(total)
    integer, intent(inout) :: total
    block
      !$acc atomic update
      total = total + 2
    end block
  end subroutine
end program
