! Loads that move ahead of earlier trips stay behind their guards: a mask, the edge of an array and a missing argument.
program early_loads
  implicit none
  integer, parameter :: nx = 1501, ny = 1499
  real, allocatable :: a(:, :), b(:, :), want(:, :)
  logical, allocatable :: wet(:, :)
  integer :: i, j, rows(ny)

  allocate (a(nx, ny), b(nx, ny), want(nx, ny), wet(nx, ny))
  forall (i=1:nx, j=1:ny) a(i, j) = mod(i + 3*j, 17)
  wet = a > 4
  b = -1
  call difference()
  want = -1
  where (wet(:, 2:)) want(:, 2:) = a(:, 2:) - a(:, :ny - 1)
  if (any(b /= want)) error stop 'FAIL: a mask'

  call count_rows()
  if (any(rows /= count(a > 8, dim=1))) error stop 'FAIL: a vector loop'
  print *, 'PASS'
contains
  subroutine difference()
    integer :: i, j
    !$acc parallel loop collapse(2) ! optimised: early-loads
    do j = 1, ny
      do i = 1, nx
        if (j > 1) then
          if (wet(i, j)) b(i, j) = a(i, j) - a(i, j - 1)
        end if
      end do
    end do
  end subroutine

  subroutine count_rows(weights)
    integer, optional :: weights(:)
    integer :: i, j, n
    !$acc parallel loop gang private(n)
    do j = 1, ny
      n = 0
      !$acc loop vector reduction(+:n) ! optimised: early-loads
      do i = 1, nx
        if (a(i, j) > 8) then
          if (present(weights)) n = n + weights(i)
          n = n + 1
        end if
      end do
      rows(j) = n
    end do
  end subroutine
end program
