! Large local and private arrays need no `ulimit -s` or `OMP_STACKSIZE`.
! settings: multicore
program stacks
  implicit none
  real(8) :: grid(2000, 2000)
  integer :: j

  !$acc parallel loop
  do j = 1, 2000
    grid(:, j) = 1
  end do
  if (sum(grid) /= 4d6) error stop 'a local array'
  call with_work(3000000)
  print '(a)', 'PASS'
contains
  subroutine with_work(m)
    integer :: m, j
    real(8) :: fixed(3000000), automatic(m), totals(8)
    !$acc parallel loop gang private(fixed, automatic)
    do j = 1, 8
      fixed = j
      automatic = fixed(m:1:-1)
      totals(j) = sum(automatic)
    end do
    if (any(totals /= [(3d6*j, j=1, 8)])) error stop 'private arrays'
  end subroutine
end program
