! Heat spreads along a rod whose left end warms up. docs/tutorial.md ports this program, step by step.
program rod
  implicit none
  integer, parameter :: n = 2000, steps = 50
  real(8) :: t(0:n + 1), next(n), change
  integer :: i, step

  t = 0
  ! start of the time loop
  do step = 1, steps
    t(0) = step
    ! the boundary is set
    change = 0
    !$acc kernels
    do i = 1, n
      next(i) = t(i) + 0.25d0*(t(i - 1) - 2*t(i) + t(i + 1))
      change = max(change, abs(next(i) - t(i)))
    end do
    t(1:n) = next
    !$acc end kernels
  end do
  ! end of the time loop
  print '(a, f8.4, a, f7.4)', 't(1) =', t(1), ', last change =', change
end program
