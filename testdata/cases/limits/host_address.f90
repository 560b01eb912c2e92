! On the cpu target, as on a GPU, a kernel fails if it follows a component whose target is not on the device.
! targets: cpu
! settings: gnu llvm
! stops-with: illegal address: `values` of `grids` points to
program host_address
  implicit none
  type grid
    real, allocatable :: values(:)
  end type
  type(grid) :: grids(2)
  real :: got(2)
  integer :: i
  grids = grid([1.0, 2.0])
  !$acc enter data copyin(grids) copyin(grids(1)%values)
  !$acc parallel loop present(grids)
  do i = 1, 2
    got(i) = grids(i)%values(2)
  end do
  print *, 'FAIL: read from the host', got
end program
