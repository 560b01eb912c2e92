! The added directives fit among labels, continuation lines and the user's own OpenMP.
! settings: multicore
! compiler-flags: -fopenmp
program statements
  implicit none
  integer, parameter :: n = 20000
  integer :: a(n), c(4, n), i, j, k, t, total

  a = 0
  k = 0
  !$acc kernels
10 do i = 1, n
    a(i) = a(i) + 1
  end do
20 do concurrent (i = 1:n)
    a(i) = a(i) + 10
  end do
  k = k + 1
  if (k == 1) goto 10
  if (k == 2) goto 20
  !$acc end kernels
  if (any(a /= 32)) error stop 'labels'

  total = 0
  !$acc parallel loop copy(total)
  do i = 1, n
    !$acc atomic &
    !$acc update
    total = total + 1
    !$acc atomic update
    !$omp atomic update
    total = total + 1
    !$omp atomic
    !$acc atomic
    total = total + 1
    !$acc end atomic
    !$omp end atomic
  end do
  if (total /= 3*n) error stop 'atomics'

  !$acc parallel loop gang
  do j = 1, n
    t = 5
    !$acc loop vector private(t)
    do i = 1, 4
      t = i
      c(i, j) = t
    end do
    call increase(c(:, j))
    a(j) = t
  end do
  if (any(a /= 5) .or. any(c(4, :) /= 9)) error stop 'the private variable of an inner loop'
  print '(a)', 'PASS'
contains
  subroutine increase(x)
    !$acc routine vector
    integer :: x(4), k, step
    step = 1
    !$acc loop vector private(step)
    do k = 1, 4
      step = k
      x(k) = x(k) + step
    end do
    x = x + step
  end subroutine
end program
