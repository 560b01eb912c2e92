! A bare `loop` is shared among the gangs, even if the loop around it has no directive and could take lanes or workers.
program loop_under_plain_loop
  implicit none
  integer, parameter :: n = 1000
  integer :: a(n), v(3, n), c(n, 40), i, j

  a = 0
  v = 0
  !$acc parallel
  !$acc loop
  do i = 1, n
    a(i) = a(i) + 1
  end do
  do j = 1, n
    !$acc loop
    do i = 1, 3
      v(i, j) = v(i, j) + 1
    end do
  end do
  !$acc end parallel
  if (any(a /= 1) .or. any(v /= 1)) error stop 'FAIL: a short inner loop'

  c = 0
  !$acc parallel num_gangs(4) num_workers(4)
  do j = 1, 40
    !$acc loop
    do i = 1, n
      c(i, j) = c(i, j) + 1
    end do
  end do
  !$acc end parallel
  if (any(c /= 1)) error stop 'FAIL: with num_workers'
  print '(a)', 'PASS'
end program
