! A loop whose iterations are shared cannot end early.
program exit_from_parallel_loop
  implicit none
  integer :: a(8), i
  a = 1
  !$acc parallel loop gang vector
  do i = 1, 8
    if (a(i) < 0) exit ! expect-error
    a(i) = i
  end do
  print *, a
end program
