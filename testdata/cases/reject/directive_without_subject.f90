! An atomic directive at the end of a loop governs nothing, and a loop's index is not a reduction variable.
program directive_without_subject
  implicit none
  integer :: total, i
  total = 0
  !$acc parallel loop copy(total)
  do i = 1, 8
    total = total + i
    !$acc atomic ! expect-error: misplaced-directive
  end do
  !$acc parallel loop reduction(max:i) ! expect-error: invalid-reduction
  do i = 1, 8
    total = i
  end do
  print *, total
end program
