program saved_across_files
  use counter
  implicit none
  integer :: first, second, spread(1000), i
  call first_call(first)
  !$acc kernels
  second = next()
  !$acc end kernels
  !$acc parallel loop
  do i = 1, 1000
    spread(i) = spread_out(i)
  end do
  if (first /= 25 .or. second /= 39 .or. any(spread /= [(4*i, i = 1, 1000)])) error stop 'FAIL'
  print '(a)', 'PASS'
end program
