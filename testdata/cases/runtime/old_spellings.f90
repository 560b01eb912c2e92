! Extensions that existing codes rely on: old names, commas, loose `end` directives, sizes on a loop in `parallel`,
! gangs on two loops in `kernels`, a variable in several clauses, and a private clause that names the index of an enclosing loop.
program old_spellings
  implicit none
  integer, parameter :: n = 90
  integer :: a(n, n), b(n), total, i, j

  a = 1; b = 2; total = 0
  !$acc data pcopyin(a), copyout(a), present_or_create(b)
  !$acc parallel do gang(16), private(j)
  do j = 1, n
    !$acc do vector(64) private(i, j)
    do i = 1, n
      a(i, j) = a(i, j) + j
    end do
    !$acc end loop
  end do
  !$acc end parallel
  !$acc kernels loop independent
  ! A comment, and OpenMP's directive, may stand before the loop.
  !$omp parallel do
  do i = 1, n
    b(i) = twice(i)
  end do
  !$acc endkernels loop
  !$acc update host(b)
  !$acc enddata
  if (any(a(n, :) /= [(1 + j, j=1, n)]) .or. b(n) /= 2*n) error stop 'old spellings'

  !$acc parallel loop shared(b) reduction(-:total) copy(total) tile(b(1))
  do i = 1, n
    total = total - b(i)
  end do
  if (total /= -n*(n + 1)) error stop 'reduction(-:)'

  !$acc kernels
  !$acc loop gang(4)
  do j = 1, n
    !$acc loop gang vector(32)
    do i = 1, n
      a(i, j) = i - j
    end do
  end do
  !$acc end kernels loop
  if (a(n, 1) /= n - 1 .or. sum(a) /= 0) error stop 'gangs in two dimensions'
  print '(a)', 'PASS'
contains
  integer function twice(k)
    !$acc routine
    integer :: k
    twice = 2*k
  end function
end program
