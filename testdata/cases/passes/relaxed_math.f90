! A division by a power of a root uses the reciprocal root, but not once the root or its square has changed.
! compiler-flags: -ffast-math
program relaxed_math
  implicit none
  integer, parameter :: n = 500
  type pair
    double precision :: x, y
  end type
  double precision :: x(n), q(5, n), want(5), r, s
  type(pair) :: p
  integer :: i

  x = [(i + 0.5d0, i=1, n)]
  !$acc parallel loop private(r, s, p) copyin(x)
  do i = 1, n
    r = sqrt(x(i))
    q(1, i) = 2/r**3 ! optimised: relax-math
    q(2, i) = 1/(x(i)*r)**2
    x(i) = 4*x(i)
    q(3, i) = 1/r
    p = pair(x(i), 0)
    s = sqrt(p%x)
    p = pair(1, 1)
    q(4, i) = p%y/s
    if (mod(i, 2) == 0) r = 2
    q(5, i) = 1/r
  end do
  do i = 1, n
    r = sqrt(i + 0.5d0)
    want = [2/r**3, 1/r**6, 1/r, 0.5d0/r, merge(0.5d0, 1/r, mod(i, 2) == 0)]
    if (any(abs(q(:, i)/want - 1) > 1d-14)) error stop 'FAIL'
  end do
  print *, 'PASS'
end program
