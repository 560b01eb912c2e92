! An inner loop's private array leaves the array of that name around it alone.
program inner_private_array
  implicit none
  integer :: t(2), got(3, 50), i, j

  !$acc parallel loop gang private(t)
  do j = 1, 50
    t = [j, 1]
    !$acc loop vector private(t)
    do i = 1, 2
      t = -i
      got(i, j) = sum(t)
    end do
    got(3, j) = sum(t)
  end do
  if (any(got /= reshape([(-2, -4, j + 1, j=1, 50)], [3, 50]))) error stop 'FAIL'
  print *, 'PASS'
end program
