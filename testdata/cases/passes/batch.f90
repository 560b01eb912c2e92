! Short kernels that are launched together keep their order and their own arguments, in synchronous regions too.
program batch
  implicit none
  integer, parameter :: n = 300, steps = 400, modulus = 10007
  integer :: a(0:n + 1), b(n), want(0:n + 1), i, step, largest, wrong

  a = [(i, i=0, n + 1)]
  want = a
  wrong = 0
  !$acc data copy(a) create(b)

  do step = 1, steps
    !$acc parallel loop ! optimised: batch
    do i = 1, n
      b(i) = mod(a(i - 1) + 2*a(i + 1) + step, modulus)
    end do
    !$acc parallel loop ! optimised: batch
    do i = 1, n
      a(i) = b(i)
    end do
  end do
  do step = 1, steps
    want(1:n) = mod(want(0:n - 1) + 2*want(2:n + 1) + step, modulus)
  end do

  ! The host reads a result after each of these.
  do step = 1, steps
    largest = 0
    !$acc kernels ! optimised: batch
    b = mod(a(0:n - 1) + 2*a(2:n + 1) + step, modulus)
    a(1:n) = b(n:1:-1)
    largest = maxval(a(0:mod(step, n)))
    !$acc end kernels
    want(n:1:-1) = mod(want(0:n - 1) + 2*want(2:n + 1) + step, modulus)
    if (largest /= maxval(want(0:mod(step, n)))) wrong = wrong + 1
  end do

  !$acc end data
  if (wrong /= 0 .or. any(a /= want)) error stop 'FAIL'
  print *, 'PASS'
end program
