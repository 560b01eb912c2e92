! host_data gives device addresses to callees with explicit and implicit interfaces, keeps bounds, and follows its if
! and if_present clauses. Needs separate device memory.
module device_work
  implicit none
contains
  subroutine add(a, amount)
    real(8) :: a(:, :), amount
    integer :: i, j
    !$acc parallel loop collapse(2) deviceptr(a)
    do j = 1, size(a, 2)
      do i = 1, size(a, 1)
        a(i, j) = a(i, j) + amount
      end do
    end do
  end subroutine

  subroutine forward(a, n, maybe)
    integer :: n
    real(8) :: a(n, *)
    real(8), optional :: maybe(:, :)
    !$acc host_data use_device(a, maybe)
    call double(a(1, 2), n)
    if (present(maybe)) call add(maybe, 100d0)
    !$acc end host_data
  end subroutine
end module

subroutine double(a, n)
  integer :: n, i
  real(8) :: a(n)
  !$acc parallel loop deviceptr(a)
  do i = 1, n
    a(i) = 2*a(i)
  end do
end subroutine

program host_data_fortran
  use iso_c_binding
  use device_work
  implicit none
  type :: field
    real(8), allocatable :: u(:, :)
  end type
  type(field) :: grid
  real(8), allocatable, target :: a(:, :)
  real(8), target :: unmapped(2), scalar
  type(c_ptr) :: host, seen
  integer :: size

  allocate (a(0:2, -1:0), grid%u(2, 2), source=1d0)
  size = 3
  !$acc data copy(a, grid%u, scalar)
  !$acc host_data use_device(a, grid%u)
  if (any(lbound(a) /= [0, -1]) .or. any(ubound(a) /= [2, 0])) error stop 'bounds'
  if (allocated(a)) call add(a, 1d0)
  call add(a(1:, 0:), 1d0); call add(grid % u, 5d0)
  !$acc end host_data
  call forward(a, size)
  call forward(a, size, grid%u)
  if (any(a /= 1)) error stop 'the host copy changed'

  host = c_loc(a)
  !$acc host_data use_device(a) if(size < 0)
  seen = c_loc(a)
  !$acc end host_data
  if (.not. c_associated(seen, host)) error stop 'false condition'

  host = c_loc(scalar)
  !$acc host_data use_device(scalar)
  seen = c_loc(scalar)
  !$acc end host_data
  if (c_associated(seen, host)) error stop 'scalar'

  host = c_loc(unmapped)
  !$acc host_data use_device(unmapped) if_present
  seen = c_loc(unmapped)
  !$acc end host_data
  if (.not. c_associated(seen, host)) error stop 'if_present'
  !$acc end data

  if (any(a(:, -1) /= 2) .or. any(a(:, 0) /= [8, 12, 12]) .or. any(grid%u /= 106)) error stop 'results'
  print '(a)', 'PASS'
end program
