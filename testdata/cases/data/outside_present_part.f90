! A subscript that the launcher cannot foresee stops the program if it leaves the part of an array that is present.
! stops-with: `u` is used outside the part of it that is on the device
! settings: gnu llvm nvcc gpu
program outside_present_part
  implicit none
  integer :: u(100, 3), column(100), i
  u = 1
  column = 3
  !$acc enter data copyin(u(:, 1))
  !$acc parallel loop
  do i = 1, 100
    u(i, column(i)) = 5
  end do
  !$acc exit data delete(u(:, 1))
  print *, u(50, 3)
end program
