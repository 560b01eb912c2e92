! In kernels, control flow around parallel loops follows values that only the device has, and the scalars
! that a parallel loop sets keep the values of its last iteration.
program kernels_control_flow
  implicit none
  integer, parameter :: n = 503, m = 37
  integer :: a(n), b(n, m), rounds, left, last, found, limit, i, j, k

  a = [(i, i=1, n)]
  b = 0
  rounds = 0; left = 1; last = -1; found = 0
  !$acc kernels
  do while (left > 0)
    left = 0
    do i = 1, n
      a(i) = a(i)/2
      left = max(left, a(i))
    end do
    rounds = rounds + 1
  end do
  do k = 1, 100
    do i = 1, n
      a(i) = a(i) + k
    end do
    if (a(n) > 20) exit
  end do
  limit = a(1) + k
  do j = 1, m
    do i = 1, limit
      last = 1000*j + i
      b(i, j) = last
    end do
  end do
  !$acc loop independent
  do i = 1, n
    if (b(i, 2) == 2007) found = i
  end do
  !$acc end kernels

  if (rounds /= 9) error stop 'while loop'
  if (any(a /= 21) .or. limit /= 27) error stop 'exit on a device value'
  if (last /= 1000*m + 27 .or. count(b /= 0) /= 27*m) error stop 'last value'
  if (found /= 7) error stop 'flag'

  ! In `kernels`, a loop directive alone promises nothing, so it may stand on a loop that has no trip count.
  !$acc kernels loop private(k)
  do while (a(1) < 100)
    k = a(1)
    a = a + k
  end do
  if (any(a /= 168)) error stop 'directive on a while loop'
  print '(a)', 'PASS'
end program
