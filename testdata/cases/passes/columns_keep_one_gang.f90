! A region that has only vector loops runs on one gang, so the code around the loops that `columns` fuses runs once.
program columns_keep_one_gang
  implicit none
  integer, parameter :: n = 5000
  integer :: a(n), b(n), ends(2), steps(1), i

  a = 0
  b = 0
  steps = 0
  !$acc parallel
  !$acc loop vector
  do i = 1, n
    a(i) = i
  end do
  !$acc loop vector
  do i = 1, n
    b(i) = 2*i
  end do
  ends(1) = a(1) + b(1)
  ends(2) = a(n) + b(n)
  steps(1) = steps(1) + 1
  !$acc end parallel
  if (any(ends /= [3, 3*n])) error stop 'FAIL: the elements that the loops stored'
  if (steps(1) /= 1) error stop 'FAIL: the update after the loops'
  print '(a)', 'PASS'
end program
