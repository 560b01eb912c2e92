! The last line is put together by print and write on the device, and a stop that is not reached does nothing.
program device_output
  implicit none
  character(2) :: first
  integer :: k(3)

  first = 'PA'
  k = [1, 20, 300]
  !$acc serial
  print *, 'a list:', k, 1.5, (2d0, 3d0), k(1) > 0
  write (*, '(a, 3(i4, 1x), f6.2, es12.3, l2, " 100%")') 'a format:', k, 2.5, 1d-9, .false.
  flush (6)
  call flush(6)
  if (k(2) /= 20) error stop 'k changed'
  if (k(3) /= 300) stop 3
  print 10, first
10 format(a, 'SS')
  !$acc end serial
end program
