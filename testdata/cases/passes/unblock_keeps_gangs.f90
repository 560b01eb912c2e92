! A loop over blocks that names no level is still shared among the gangs after `unblock` has merged it with its inner loop.
program unblock_keeps_gangs
  implicit none
  integer, parameter :: n = 1000, width = 64
  integer :: a(n), i, first, total

  a = 0
  total = 0
  !$acc parallel loop num_gangs(4) reduction(+:total)
  do first = 1, n, width
    !$acc loop vector reduction(+:total)
    do i = first, min(first + width - 1, n)
      a(i) = a(i) + 1
      total = total + i
    end do
  end do
  if (any(a /= 1) .or. total /= n*(n + 1)/2) error stop 'FAIL: only the inner loop names a level'

  !$acc parallel num_gangs(4)
  do first = 1, n, width
    !$acc loop
    do i = first, min(first + width - 1, n)
      a(i) = a(i) + 1
    end do
  end do
  !$acc end parallel
  if (any(a /= 2)) error stop 'FAIL: only the inner loop has a directive'
  print '(a)', 'PASS'
end program
