! OpenMP whose meaning the translation would not keep.
! accx-options: --openmp-target
module counters
  use iso_c_binding
  implicit none
contains
  subroutine bump(count)
    !$omp declare target
    integer :: count
    !$omp critical ! expect-error: unsupported-openmp
    count = count + 1
    !$omp end critical
  end subroutine

  subroutine regions(a, address)
    integer :: a(8), last(2), count, i
    type(c_ptr) :: address
    !$omp target data use_device_ptr(address) ! expect-error: unsupported-openmp
    !$omp end target data
    !$omp target teams distribute parallel do lastprivate(last) ! expect-error: unsupported-openmp
    do i = 1, 8
      last = a(i)
    end do
    count = 0
    !$omp target parallel do num_threads(2) schedule(static) firstprivate(count) ! expect-error: unsupported-openmp
    do i = 1, 8
      count = count + 1
      a(i) = count
    end do
  end subroutine
end module
