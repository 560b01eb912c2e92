! A loop that is declared parallel, but has a dependence that accx can prove, gives the serial result.
! settings: gnu llvm nvcc gpu
module rows
  implicit none
  integer, parameter :: n = 200
contains
  subroutine running_sum(row)
    !$acc routine vector
    integer, intent(inout) :: row(n)
    integer :: i
    !$acc loop vector ! warns: parallel-dependence
    do i = 2, n
      row(i) = row(i) + row(i - 1)
    end do
  end subroutine
end module

program false_independence
  use rows
  implicit none
  integer :: a(n, n), y(n), z(n), i, j, next, m
  a = 1
  y = 5
  !$acc parallel loop collapse(2) ! warns: parallel-dependence
  do j = 1, n
    do i = 1, n
      y(j) = y(j) + a(i, j)
    end do
  end do
  !$acc parallel loop ! warns: parallel-dependence
  do j = 1, n
    !$acc loop
    do i = 1, n
      y(i) = y(i) + a(i, j)
    end do
  end do
  !$acc kernels
  !$acc loop independent
  do j = 1, n
    !$acc loop independent
    do i = 1, n
      if (i <= j) y(j) = y(j) - a(i, j)
    end do
  end do
  !$acc end kernels
  if (any(y /= [(5 + 2*n - j, j = 1, n)])) error stop 'sums into elements'

  !$acc parallel loop gang
  do j = 1, n
    call running_sum(a(:, j))
  end do
  !$acc parallel loop gang vector collapse(2) ! warns: parallel-dependence
  do j = 2, n
    do i = 1, n
      a(i, j) = a(i, j) + a(i, j - 1)
    end do
  end do
  !$acc parallel loop gang num_gangs(7) ! warns: parallel-dependence
  do j = 2, n
    !$acc loop vector
    do i = 1, n
      a(i, j) = a(i, j) - a(i, j - 1)
    end do
  end do
  if (any(a(:, n) /= [(i*n/2, i = 1, n)])) error stop 'recurrences'

  next = 0
  !$acc parallel loop ! warns: parallel-dependence
  do i = 1, n
    next = next + 2
    z(i) = next
  end do
  if (z(n) /= 2*n) error stop 'a counter'

  do m = 50, 150, 100
    z = 1
    !$acc parallel loop ! warns: parallel-dependence
    do i = 1, m
      z(i + 50) = z(i) + 1
    end do
    if (z(m + 50) /= 1 + m/50) error stop 'a dependence that only long loops have'
  end do
  print '(a)', 'PASS'
end program
