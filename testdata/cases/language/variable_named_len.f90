! The host code that reads a substring must compile in a scope that has a variable called `len`.
subroutine scale(trans, len, a)
  character(*) :: trans
  integer :: len, i
  real :: a(len)
  !$acc parallel loop
  do i = 1, len
    if (trans(1:1) == 'T') a(i) = 2
  end do
end

program main
  real :: a(8) = 1
  call scale('Transpose', 8, a)
  if (any(a /= 2)) error stop
  print '(a)', 'PASS'
end
