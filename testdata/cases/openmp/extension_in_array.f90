! Mapping a polymorphic array does not reach a component that its extension adds, so a region that uses one stops.
! stops-with: `object(2)%values` is not present on the device, though its object is
! accx-options: --openmp-target
program extension_in_array
  implicit none
  type base
    integer :: n = 4
  end type
  type, extends(base) :: extended
    integer, allocatable :: values(:)
  end type
  class(base), allocatable :: object(:)
  integer :: total
  allocate (object(2), source=extended(4, [1, 2, 3, 4]))
  !$omp target enter data map(to: object)
  select type (object)
  type is (extended)
    object(2)%values = 0
    !$omp target map(from: total)
    total = object(2)%values(4)
    !$omp end target
  end select
  print *, total
end program
