! Routines from a module, a submodule, an external file and C, with bind and nohost. Needs separate device memory.
program routine_files
  use setup
  use openacc
  implicit none
  interface
    integer function tripled(k) bind(c, name='times_three')
      !$acc routine seq
      integer, value :: k
    end function
    integer function doubled(k) bind(c)
      !$acc routine seq
      integer :: k
    end function
  end interface
  external :: negate
  !$acc routine(negate) seq
  integer :: a(40, 8), totals(8), i, j

  call resize(3)
  call resize(8)
  if (.not. acc_is_present(table)) error stop 'allocate did not reach the device'
  table = [(i, i=0, 8)]
  !$acc update device(table)
  call set_gain(2)
  table = 0
  !$acc parallel loop copyout(a)
  do j = 1, 8
    a(:, j) = amplified(j) + tripled(j) + doubled(j) - rough(j)
    call negate(2, a(1, j))
    call remote(a(40, j))
  end do
  !$acc parallel loop gang copyin(a) copyout(totals)
  do j = 1, 8
    call add_rows(a(:, j), totals(j))
  end do
  if (any(totals /= [(36*6*j + 1000, j=1, 8)])) error stop 'totals'
  print '(a)', 'PASS'
end program
