! Each row is updated from the one above it, through a routine whose assumed-size dummies run past a column.
module blas
contains
  subroutine daxpy(n, alpha, x, incx, y, incy)
    !$acc routine seq
    integer :: n, incx, incy, i
    real(8) :: alpha, x(*), y(*)
    do i = 1, n
      y(1 + (i-1)*incy) = y(1 + (i-1)*incy) + alpha*x(1 + (i-1)*incx)
    end do
  end subroutine
end module

program main
  use blas
  real(8) :: w(8, 8)
  integer :: j
  w = 1
  !$acc kernels
  do j = 1, 7
    call daxpy(8 - j, 1d0, w(j, j+1), 8, w(j+1, j+1), 8)
  end do
  !$acc end kernels
  print '(a)', merge('PASS', 'FAIL', w(8, 8) == 8)
end program
