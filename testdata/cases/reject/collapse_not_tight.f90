! Without `force:`, nothing may stand between collapsed loops.
program collapse_not_tight
  implicit none
  integer :: a(4, 4), b(4), i, j
  !$acc parallel loop collapse(2) ! expect-error
  do j = 1, 4
    b(j) = j
    do i = 1, 4
      a(i, j) = i*j
    end do
  end do
  print *, sum(a), sum(b)
end program
