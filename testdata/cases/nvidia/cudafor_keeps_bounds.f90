! A library call leaves the lower bounds of its arguments alone. gfortran before version 12 is apt to reset them.
! compiler-flags: -cuda
program cudafor_keeps_bounds
  use cudafor
  implicit none
  real, allocatable :: sent(:)
  real, pointer :: received(:)
  real, device :: on_device(5)

  allocate (sent(-1:3), received(0:4))
  sent(:) = [1, 2, 3, 4, 5]
  if (cudaMemcpy(on_device, sent, 5) /= cudaSuccess) error stop 'FAIL: to the device'
  if (cudaMemcpy(received, on_device, 5) /= cudaSuccess) error stop 'FAIL: from the device'
  if (lbound(sent, 1) /= -1 .or. lbound(received, 1) /= 0) error stop 'FAIL: bounds'
  if (sent(1) /= 3 .or. received(1) /= 2) error stop 'FAIL: values'
  print *, 'PASS'
end program
