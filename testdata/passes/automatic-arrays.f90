! accx-options: --disable-pass=inline
module columns
contains
  subroutine column(m, x)
    !$acc routine seq
    integer, value :: m
    real :: x, work(m)
    work(m) = x
    x = work(m)
  end subroutine

  subroutine f(n, a)
    integer :: n, i
    real :: a(n)
    !$acc parallel loop
    do i = 1, n
      call column(n, a(i))
    end do
  end subroutine
end module
