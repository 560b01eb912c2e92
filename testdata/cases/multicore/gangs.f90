! Where a program can tell how many gangs or threads there are, and which iterations each runs, it gets what it asks for.
! settings: multicore
! accx-options: --openmp-target
! compiler-flags: -fopenmp
program gangs
  implicit none
  integer, parameter :: n = 30000
  integer :: a(n), before(n), i, total, seen, three, a_long_name_for_the_number_of_teams_or_of_threads

  three = 3 + command_argument_count()
  total = 0
  !$acc parallel loop gang num_gangs(7) reduction(+:total)
  do i = 1, n
    total = 1
  end do
  if (total /= 7) error stop 'an overwritten reduction'

  seen = 0
  !$acc parallel loop gang num_gangs(three) ! warns: parallel-dependence
  do i = 1, n
    a(i) = seen
    seen = 1
  end do
  if (count(a == 0) /= 3) error stop 'a scalar in no clause'

  !$omp target parallel do firstprivate(seen) num_threads(three) schedule(static, 2)
  do i = 1, n
    a(i) = seen
    seen = seen + 1
  end do
  if (any(a(:8) /= [0, 1, 0, 1, 0, 1, 2, 3])) error stop 'a static schedule'

  before = [(i - 1, i=1, n)]
  a_long_name_for_the_number_of_teams_or_of_threads = three - 2
  !$omp target teams distribute parallel do num_teams(a_long_name_for_the_number_of_teams_or_of_threads) &
  !$omp& thread_limit(a_long_name_for_the_number_of_teams_or_of_threads) if(parallel: three > 0)
  do i = 2, n
    a(i) = a(before(i)) + 1
  end do
  if (a(n) /= n - 1) error stop 'one thread at run time'
  print '(a)', 'PASS'
end program
