! The two statements of an atomic capture must name one target.
program atomic_without_update
  implicit none
  integer :: x, y, v(8), i
  x = 0; y = 0
  !$acc parallel loop copy(x, y)
  do i = 1, 8
    !$acc atomic capture ! expect-error
    v(i) = y
    x = x + 1
    !$acc end atomic
  end do
  print *, x, v
end program
