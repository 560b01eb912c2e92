! Gangs never repeat the work of a `kernels` region, whatever `num_gangs` says.
program kernels_with_gangs
  implicit none
  integer :: a(1000), c(40, 30), i, j

  a = 0
  c = 0
  !$acc kernels num_gangs(4)
  !$acc loop vector
  do i = 1, size(a)
    a(i) = a(i) + 1
  end do
  !$acc loop seq
  do j = 1, 30
    !$acc loop vector
    do i = 1, 40
      c(i, j) = c(i, j) + 1
    end do
  end do
  !$acc loop worker
  do j = 1, 30
    c(1, j) = c(1, j) + 1
    !$acc loop vector
    do i = 2, 40
      c(i, j) = c(i, j) + 1
    end do
  end do
  a(1) = a(1) + 1
  !$acc end kernels
  if (sum(a) /= 1001 .or. any(c /= 2)) error stop 'FAIL: work was repeated'
  print '(a)', 'PASS'
end program
