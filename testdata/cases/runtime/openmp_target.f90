! OpenMP offload: maps, updates, device addresses, nests, and directives that stand beside their OpenACC twins.
! Needs separate device memory.
! accx-options: --openmp-target
module target_tables
  implicit none
  integer :: offset = 5
  !$omp declare target(offset)
contains
  integer function shifted(i)
    !$omp declare target
    integer, intent(in) :: i
    shifted = i + offset
  end function

  subroutine negate(device)
    integer :: device(:), i
    !$acc parallel loop DEVICEVAR(device)
    !$omp target teams distribute parallel do has_device_addr(device)
    do i = 1, size(device)
      device(i) = -device(i)
    end do
    !$acc end parallel loop
  end subroutine
end module

program openmp_target
  use target_tables
  implicit none
  integer, parameter :: n = 200
  integer, target :: a(n)
  integer :: grid(n, n), rows(n), scale, total, part, i, j

  a = 0; grid = 0; scale = 2; total = 0
  !$omp target enter data map(to: a)
  !$omp target enter data map(alloc: a)
  !$acc data copyin(scale)
  !$omp target data map(to: scale)
  scale = 3
  !$omp target teams loop &
  !$omp& private(part)
  do i = 1, n
    part = shifted(i)
    a(i) = a(i) + scale*part
  end do
  !$omp end target teams loop
  !$acc end data
  !$omp end target data
  !$omp target data use_device_addr(a)
  call negate(a)
  !$omp end target data
  !$omp target update from(a(1:2)) if(n > 0)
  if (any(a(1:3) /= [-18, -21, 0])) error stop 'update'
  !$omp target exit data map(delete: a)

  !$omp target teams distribute parallel do collapse(2) firstprivate(scale) reduction(+:total)
  do j = 1, n
    do i = 1, j
      grid(i, j) = scale + a(1)
      total = total + 1
    end do
  end do
  a(1) = 0
  !$omp target teams map(from: rows)
  !$omp distribute private(part)
  do j = 1, n
    part = a(1)
    !$omp parallel do reduction(+:part)
    do i = 1, n
      part = part + grid(i, j)
    end do
    !$omp end parallel do
    rows(j) = part
  end do
  !$omp end target teams
  part = 1
  !$omp target defaultmap(tofrom: scalar)
  part = part + rows(1)
  !$omp end target
  if (part /= -14) error stop 'defaultmap'
  !$omp parallel
  !$omp single
  if (total /= n*(n + 1)/2 .or. any(rows /= [(-15*j, j=1, n)])) error stop 'nests'
  !$omp end single
  !$omp end parallel
  print '(a)', 'PASS'
end program
