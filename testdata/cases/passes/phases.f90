! A gang loop sees what earlier ones in its `parallel` region wrote, though the standard does not promise it.
! accx-options: --allow unsynchronised-gangs
program phases
  implicit none
  integer, parameter :: n = 3000, m = 5
  integer :: a(n, m), b(n), c(n), total, scratch, offset, i, j

  total = 0
  !$acc parallel private(scratch) copy(total)
  offset = 2
  !$acc loop seq
  do j = 1, m
    !$acc loop gang vector
    do i = 1, n
      scratch = i*j
      a(i, j) = scratch
    end do
  end do
  !$acc loop gang vector reduction(+:total)
  do i = 1, n
    scratch = a(n + 1 - i, m) - a(n + 1 - i, 1)
    b(i) = scratch + offset
    total = total + 1
  end do
  !$acc loop gang vector
  do i = 1, n
    c(i) = b(n + 1 - i) + total
  end do
  !$acc end parallel
  if (any(c /= [((m - 1)*i + 2 + n, i=1, n)])) error stop 1
  print *, 'PASS'
end program
