! Routines with automatic arrays call each other, more deeply than is inlined early, with extents that differ or are zero.
module layers
  implicit none
contains
  subroutine fourth(x)
    !$acc routine seq
    integer, intent(inout) :: x(:)
    integer :: w(size(x))
    w = x(size(x):1:-1)
    x = x + 2*w
  end subroutine

  subroutine third(x, n)
    !$acc routine seq
    integer, value :: n
    integer, intent(inout) :: x(n)
    integer :: w(0:n, 2)
    n = n - 1
    w = 1
    w(1:, 2) = x
    call fourth(w(:, 2))
    x = w(:n, 2) + w(1:, 1) + size(w)
  end subroutine

  subroutine second(x)
    !$acc routine seq
    integer, intent(inout) :: x(:)
    integer :: w(2*size(x)), k
    w(1::2) = x; w(2::2) = -1
    do k = 0, size(x), 2
      call third(w, k)
    end do
    call third(w, size(w))
    x = w(:size(x)) - w(size(x) + 1:)
  end subroutine

  integer function first(x, n)
    !$acc routine seq
    integer, intent(in) :: n, x(:)
    integer :: w(n), v(n - 2)
    w = x(:n); v = 3
    call second(w)
    call fourth(v)
    first = sum(w*x(:n)) + sum(v)
  end function
end module

program main
  use layers
  implicit none
  integer :: a(50, 9), found(50, 2), i, n
  a = reshape([(mod(i, 7), i = 1, size(a))], shape(a))
  do n = 0, 9, 3
    !$acc parallel loop ! runs-in-parallel
    do i = 1, 50
      found(i, 1) = first(a(i, :), n)
    end do
    !$acc parallel loop ! runs-in-parallel
    do i = 1, 50
      found(i, 2) = first(a(i, :), mod(i, n + 1))
    end do
    do i = 1, 50
      if (any(found(i, :) /= [first(a(i, :), n), first(a(i, :), mod(i, n + 1))])) error stop 'FAIL'
    end do
  end do
  print '(a)', 'PASS'
end program
