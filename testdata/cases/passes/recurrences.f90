! Sequential loops around independent ones: those that may move inside, and those that may not.
program recurrences
  implicit none
  integer, parameter :: n = 45, m = 23, l = 17
  integer :: a(n, m, l), b(n, m, l), want(n, m, l), left(n, l), right(l, m), c(n, m), found, i, j, k, half

  a = reshape([(mod(7*i, 23), i=1, size(a))], shape(a))
  b = a; want = a
  !$acc kernels
  do k = 2, l ! optimised: interchange
    do j = 1, m
      do i = 1, n
        half = b(i, j, k - 1)/2
        b(i, j, k) = b(i, j, k) + half
      end do
    end do
  end do
  !$acc end kernels
  if (k /= l + 1) error stop 'final index'
  do k = 2, l
    want(:, :, k) = want(:, :, k) + want(:, :, k - 1)/2
  end do
  if (any(b /= want)) error stop 'upward sweep'

  !$acc parallel
  !$acc loop seq
  do k = l - 1, 1, -1 ! optimised: interchange
    !$acc loop gang vector collapse(2)
    do j = 1, m
      do i = 1, n
        b(i, j, k) = b(i, j, k) - b(i, j, k + 1)/3
      end do
    end do
  end do
  !$acc end parallel
  do k = l - 1, 1, -1
    want(:, :, k) = want(:, :, k) - want(:, :, k + 1)/3
  end do
  if (any(b /= want)) error stop 'downward sweep'

  left = a(:, 1, :); right = a(:l, :, 2); c = 0
  !$acc parallel loop
  do j = 1, m
    do k = 1, l ! optimised: interchange
      do i = 1, n
        c(i, j) = c(i, j) + left(i, k)*right(k, j)
      end do
    end do
  end do
  if (any(c /= matmul(left, right))) error stop 'product'

  ! The first nest reads a neighbour's earlier result, and the second leaves the last match in a scalar.
  !$acc kernels
  do k = 2, l
    do i = 1, n - 1
      left(i, k) = left(i + 1, k - 1) + 1
    end do
  end do
  do k = 2, l
    do i = 1, n
      b(i, 1, k) = b(i, 1, k - 1)
      if (i + k == 30) found = i
    end do
  end do
  !$acc end kernels
  if (any(left(:n - l, l) /= a(l:n - 1, 1, 1) + l - 1)) error stop 'skewed'
  if (found /= 30 - l) error stop 'last match'

  ! One loop's last value gives a later loop no licence to race on the same scalar.
  !$acc kernels
  do i = 1, n
    found = a(i, 1, 1)
  end do
  c(1, 1) = found
  do i = 1, n
    if (a(i, 1, 1) > 11) found = i
  end do
  !$acc end kernels
  if (c(1, 1) /= a(n, 1, 1) .or. found /= findloc(a(:, 1, 1) > 11, .true., 1, back=.true.)) error stop 'two last values'
  print '(a)', 'PASS'
end program
