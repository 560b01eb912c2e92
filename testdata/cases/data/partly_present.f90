! An array with no clause, of which only another part is present, is copied where the region touches it.
program partly_present
  implicit none
  integer :: u(100, 3), i
  logical :: ok
  u = 1
  !$acc enter data copyin(u(:, 1))
  !$acc parallel loop
  do i = 1, 100
    u(i, 3) = 5
  end do
  !$acc exit data delete(u(:, 1))
  print *, 'expected 5, got', u(50, 3)
  ok = all(u(:, 3) == 5)
  if (ok) then
    print *, 'PASS'
  else
    print *, 'FAIL'
    error stop 1
  end if
end program
