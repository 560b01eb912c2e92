! A component whose selector is an invariant expression is copied implicitly, as `q(k)%u` is.
program main
  type level
    real, allocatable :: u(:)
  end type
  type(level) :: q(2)
  integer :: i, k, step
  q(1)%u = [0, 0, 0, 0]
  q(2)%u = [0, 0, 0, 0]
  k = 1
  do step = 1, 2
    !$acc parallel loop
    do i = 1, 4
      q(3 - k)%u(i) = q(k)%u(i) + 1
    end do
    k = 3 - k
  end do
  if (any(q(1)%u /= 2)) error stop

  !$acc parallel loop
  do i = 1, 4
    q(mod(k, 2) + 1)%u(i) = q(2*k - 1)%u(i) + q((k + 3)/2 - (step - 2))%u(i)
  end do
  if (any(q(2)%u /= 4)) error stop 'products, quotients and remainders'
  print '(a)', 'PASS'
end
