! OpenMP offload in Fortran, beside OpenACC twins that must not run too. Needs separate device memory.
! accx-options: --openmp-target
module physics
  implicit none
  integer :: offset = 5
  !$omp declare target(offset)
contains
  integer function shifted(k)
    !$omp declare target
    integer, intent(in) :: k
    shifted = k + offset
  end function
end module

program openmp_target
  use physics
  implicit none
  integer, parameter :: n = 40
  integer :: a(n, 3), b(n), i, j, total, scale

  a = 1
  scale = 2
  total = 0
  !$omp target enter data map(to: a)
  !$omp target data map(from: b)
  !$acc parallel loop collapse(2) present(a)
  !$omp target teams distribute parallel do collapse(2) firstprivate(scale)
  do j = 1, 3
    do i = 1, n
      a(i, j) = a(i, j) + scale*shifted(i)
    end do
  end do
  !$omp end target teams distribute parallel do
  offset = 0
  !$omp target update to(offset)
  !$omp target teams loop reduction(+:total) map(tofrom: total)
  do i = 1, n
    b(i) = shifted(a(i, 2))
    total = total + b(i)
  end do
  !$omp end target data
  if (any(a /= 1)) error stop 'the host copy changed'
  !$omp target exit data map(from: a)
  if (any(b /= [(2*i + 11, i=1, n)]) .or. any(a(:, 3) /= b) .or. total /= sum(b)) error stop 'values'
  print '(a)', 'PASS'
end program
