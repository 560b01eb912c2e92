! A threaded loop leaves its indices as Fortran does even if it has no iterations, and evaluates its bounds first.
program loop_ends
  implicit none
  integer :: a(40, 40, 4), i, j, k, n, zero

  zero = command_argument_count()
  j = -1
  k = -1
  !$acc kernels
  do i = 7, zero
    do j = 1, 5
      a(j, i, 1) = 1
    end do
  end do
  !$acc end kernels
  if (i /= 7 .or. j /= -1) error stop 'no iterations'

  !$acc kernels
  do i = 3 + zero, 9, -2
    a(i, 1, 1) = 1
  end do
  !$acc end kernels
  if (i /= 3) error stop 'a negative step'

  !$acc kernels
  do i = 1, 40
    do j = 2, zero
      do k = 1, 4
        a(j, i, k) = 1
      end do
    end do
  end do
  !$acc end kernels
  if (i /= 41 .or. j /= 2 .or. k /= -1) error stop 'an empty loop in between'

  a = 0
  !$acc kernels
  do i = i - 10, 40
    a(i, 1, 1) = 1
  end do
  !$acc end kernels
  if (i /= 41 .or. sum(a) /= 10) error stop 'the index in its own bounds'

  n = 40 + zero
  !$acc parallel loop
  do i = 1, n
    n = 2*i
    a(i, 1, 1) = n
  end do
  if (sum(a) /= 40*41) error stop 'a temporary in the bounds'
  print '(a)', 'PASS'
end program
