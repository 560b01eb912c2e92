subroutine scale(n, width, a)
  integer :: n, width, start, i
  real :: a(n)
  !$acc parallel loop gang
  do start = 1, n, width
    !$acc loop vector
    do i = start, min(start + width - 1, n)
      a(i) = 2*a(i)
    end do
  end do
end subroutine
