! The `present` modifier stops the program if its item is not on the device.
! accx-options: --openmp-target
! stops-with: is not present
program not_present
  implicit none
  integer :: a(3)
  a = 1
  !$omp target map(present, tofrom: a)
  a(1) = 2
  !$omp end target
  print *, a
end program
