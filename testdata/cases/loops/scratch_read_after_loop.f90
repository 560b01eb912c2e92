! An inner loop leaves values in a work array, which the sequential loop around it then reads.
program main
  real :: w(2), a(10), d(8, 10)
  integer :: i, l
  a = 0
  !$acc kernels
  do l = 2, 10
    do i = 1, 8
      w = i
      d(i, l) = sum(w)
    end do
    a(l) = a(l-1) + w(1)
  end do
  !$acc end kernels
  print '(a)', merge('PASS', 'FAIL', a(10) == 72 .and. d(1, 2) == 2)
end program
