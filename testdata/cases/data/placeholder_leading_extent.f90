! A dummy declared `x(1, 1)` is scattered into through its first subscript, which exceeds the declared extent.
! Nothing tells its size, so the program must stop rather than lose the stores.
! stops-with: `x` is used outside the part of it that is on the device
! settings: gnu llvm nvcc gpu
subroutine scatter(n, x, at)
  integer :: n, i, at(n)
  real :: x(1, 1)
  !$acc parallel loop
  do i = 1, n
    x(at(i), 1) = i
  end do
end

program main
  real :: x(8) = 0
  call scatter(4, x, [2, 4, 6, 8])
  if (any(x /= [0, 1, 0, 2, 0, 3, 0, 4])) error stop 'stores were lost'
  print '(a)', 'PASS'
end
