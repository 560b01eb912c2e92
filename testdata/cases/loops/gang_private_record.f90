! A gang's private record is shared by its lanes, even if each vector loop that reads it also assigns a part of it.
program gang_private_record
  implicit none
  integer, parameter :: n = 40, m = 9
  type work
    integer :: u(n), flux(n)
  end type
  type(work) :: w
  integer :: c(n, m), d(n, m), i, j

  c = reshape([(mod(7*i, 17), i=1, n*m)], shape(c))
  d = 0
  !$acc parallel loop gang private(w)
  do j = 1, m
    !$acc loop vector
    do i = 1, n
      w%u(i) = c(i, j)
    end do
    !$acc loop vector
    do i = 2, n - 1
      w%flux(i) = w%u(i + 1) - w%u(i - 1)
      d(i, j) = w%flux(i)**2
    end do
  end do
  if (any(d(2:n - 1, :) /= (c(3:n, :) - c(1:n - 2, :))**2)) error stop 'FAIL: the neighbours that other lanes stored'
  print '(a)', 'PASS'
end program
