! Flags that change the default kinds change them on the device too.
! compiler-flags: -fdefault-real-8 -fdefault-double-8 -fdefault-integer-8
program default_kinds
  implicit none
  real :: x(4)
  integer :: k(4), i
  logical :: odd(4)

  !$acc parallel loop
  do i = 1, 4
    x(i) = 0.1 + real(i)/3
    k(i) = 2**40*i + kind(1.0) + kind(1d0) + kind(i > 1)
    odd(i) = mod(i, 2) == 1
  end do
  if (any(abs(x - [(0.1d0 + i/3d0, i=1, 4)]) > 1d-15)) error stop 'reals'
  if (any(k /= [(2**40*i + 24, i=1, 4)]) .or. count(odd) /= 2) error stop 'integers or logicals'
  print '(a)', 'PASS'
end program
