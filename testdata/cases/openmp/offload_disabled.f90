! Under OMP_TARGET_OFFLOAD=disabled the host is the only device.
! environment: OMP_TARGET_OFFLOAD=disabled
! accx-options: --openmp-target
! compiler-flags: -fopenmp
program offload_disabled
  use omp_lib
  implicit none
  logical :: on_host
  integer :: a(3)
  if (omp_get_num_devices() /= 0 .or. omp_get_initial_device() /= 0) error stop 'devices'
  call omp_set_default_device(0)
  a = 1
  !$omp target enter data map(to: a) device(0)
  a = 2
  !$omp target map(from: on_host)
  on_host = omp_is_initial_device()
  a(1) = a(1) + 1
  !$omp end target
  if (.not. on_host .or. a(1) /= 3) error stop 'region'
  print '(a)', 'PASS'
end program
