! OpenMP's `target` loops keep their `lastprivate` clauses and `atomic` directives, even without -fopenmp.
! accx-options: --openmp-target
program target
  implicit none
  integer, parameter :: n = 20000
  integer :: a(n), i, last, total

  total = 0
  !$omp target teams distribute parallel do map(tofrom: total) lastprivate(last, i)
  do i = 1, n
    last = 2*i
    !$omp atomic
    total = total + 1
    a(i) = last
  end do
  if (total /= n .or. last /= 2*n .or. i /= n + 1 .or. any(a /= [(2*i, i=1, n)])) error stop 'clauses'
  print '(a)', 'PASS'
end program
