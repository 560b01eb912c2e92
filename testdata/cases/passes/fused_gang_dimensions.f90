! An inner `gang(dim:1)` loop keeps its dimension of gangs when `columns` or `unblock` rewrites the nest.
program fused_gang_dimensions
  implicit none
  integer, parameter :: n = 600, m = 30
  integer :: a(n), c(n, m), d(n, m), i, j

  c = 0
  d = 0
  !$acc parallel loop gang(dim:2) num_gangs(2, 3)
  do j = 1, m
    !$acc loop gang(dim:1) vector
    do i = 1, n
      c(i, j) = c(i, j) + 1
    end do
    !$acc loop gang(dim:1) vector
    do i = 1, n
      d(i, j) = d(i, j) + 2
    end do
  end do
  if (any(c /= 1) .or. any(d /= 2)) error stop 'FAIL: two inner loops'

  a = 0
  !$acc parallel loop gang(dim:2) num_gangs(2, 3)
  do j = 1, n, 50
    !$acc loop gang(dim:1) vector
    do i = j, min(n, j + 49)
      a(i) = a(i) + 1
    end do
  end do
  if (any(a /= 1)) error stop 'FAIL: a loop over blocks'
  print '(a)', 'PASS'
end program
