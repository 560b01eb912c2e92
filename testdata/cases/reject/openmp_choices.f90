! Directives that would change what is offloaded are refused, though the file has no `target` directive of its own.
! accx-options: --openmp-target
module rows
  implicit none
  !$omp requires unified_shared_memory ! expect-error: unsupported-openmp
  type :: row
    real, pointer :: cells(:)
  end type
  !$OMP DECLARE MAPPER(row :: r) MAP(r, r%cells) ! expect-error: unsupported-openmp
contains
  integer function on_device(i)
    integer, intent(in) :: i
    on_device = 2*i
  end function

  integer function anywhere(i)
    !$omp declare variant(on_device) match(device={kind(nohost)}) ! expect-error: unsupported-openmp
    integer, intent(in) :: i
    anywhere = i
  end function
end module

program openmp_choices
  use rows
  implicit none
  integer :: a(8), i
  !$omp metadirective default(target teams loop) ! expect-error: unsupported-openmp
  do i = 1, 8
    a(i) = anywhere(i)
  end do
end program
