! async and wait on every directive that takes them, ordering work across queues. A queued region keeps the values
! that its scalars had when it was queued.
program async_clauses
  use openacc
  implicit none
  integer, parameter :: n = 5000
  integer :: a(n, 3), b(n), total, i, q

  a = 1; total = 0
  !$acc enter data create(a, b) async(9)
  do q = 1, 3
    !$acc update device(a(:, q)) async(q) wait(9)
    !$acc parallel loop async(q)
    do i = 1, n
      a(i, q) = a(i, q) + q*i
    end do
  end do
  !$acc wait(1, 2) async(3)
  !$acc kernels async(3)
  b = a(:, 1) + a(:, 2) + a(:, 3)
  !$acc end kernels
  !$acc update self(b) wait(devnum: 0: 3) async
  !$acc wait(acc_get_default_async())
  if (any(b /= [(3 + 6*i, i=1, n)])) error stop 'queues in turn'

  !$acc data copy(total) async(4) wait
  !$acc parallel loop reduction(+:total) async(4)
  do i = 1, n
    total = total + a(i, 1)
  end do
  !$acc end data
  !$acc serial async(5)
  b(1) = -1
  !$acc end serial
  !$acc exit data copyout(b) delete(a) wait(queues: 4, 5) async(6)
  !$acc wait
  if (b(1) /= -1 .or. total /= n + n*(n + 1)/2) error stop 'data and reduction'
  if (.not. acc_async_test_all()) error stop 'wait'
  print '(a)', 'PASS'
end program
