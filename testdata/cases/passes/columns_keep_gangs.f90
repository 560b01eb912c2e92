! Parallel loops inside a loop that has no directive are still shared among the gangs after `columns` has fused them.
program columns_keep_gangs
  implicit none
  integer, parameter :: n = 1000, m = 30
  integer :: a(n), c(n, m), d(n, m), i, j

  a = 0
  c = 0
  d = 0
  !$acc parallel
  !$acc loop
  do i = 1, n
    a(i) = a(i) + 1
  end do
  do j = 1, m
    !$acc loop
    do i = 1, n
      c(i, j) = c(i, j) + 1
    end do
    !$acc loop
    do i = 1, n
      d(i, j) = d(i, j) + 2
    end do
  end do
  !$acc end parallel
  if (any(a /= 1) .or. any(c /= 1) .or. any(d /= 2)) error stop 'FAIL: after another gang loop'

  !$acc parallel num_gangs(4)
  do j = 1, m
    !$acc loop
    do i = 1, n
      c(i, j) = c(i, j) + 1
    end do
    !$acc loop
    do i = 1, n
      d(i, j) = d(i, j) + 2
    end do
  end do
  !$acc end parallel
  if (any(c /= 2) .or. any(d /= 4)) error stop 'FAIL: with num_gangs'
  print '(a)', 'PASS'
end program
