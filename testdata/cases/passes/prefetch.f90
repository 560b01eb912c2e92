! Prefetching leaves a line solver's results alone, and touches nothing past the last trip.
program prefetch
  implicit none
  integer, parameter :: m = 70, lengths(*) = [0, 1, 2, 3, 4, 9, 10, 20]
  type level
    real(8), allocatable :: v(:)
  end type
  real(8), allocatable :: a(:, :), host(:, :), device(:, :)
  integer :: l, n, p

  do l = 1, size(lengths)
    n = lengths(l)
    a = reshape([(mod(p, 3) - 1, p=1, m*n)], [m, n])
    host = reshape([(mod(p, 7), p=1, m*n)], [m, n])
    device = host
    call solve(n, a, host, .false.)
    call solve(n, a, device, .true.)
    if (any(host /= device)) print *, 'n', n
    if (any(host /= device)) error stop 'FAIL'
  end do
  print *, 'PASS'
contains
  subroutine solve(n, a, x, on)
    integer, intent(in) :: n
    real(8), intent(in) :: a(:, :)
    real(8), intent(inout) :: x(m, n)
    logical, intent(in) :: on
    real(8) :: work(n)
    integer :: i, k

    !$acc parallel loop if(on)
    do i = 1, m
      do k = 2, n ! optimised: prefetch
        x(i, k) = x(i, k) + a(i, k)*x(i, k - 1)
      end do
      do k = n - 1, 1, -1 ! optimised: prefetch
        x(i, k) = x(i, k) - a(i, k)*x(i, k + 1)
      end do
    end do

    !$acc parallel loop gang vector private(work) if(on)
    do i = 1, m
      if (n > 0) work(1) = 1
      do k = 2, n
        work(k) = a(i, k)*work(k - 1) + x(i, k)
      end do
      do k = n, 1, -3
        x(i, k) = work(k) + a(i, n + 1 - k)
      end do
    end do

    call assumed_size(n, a, x, on)
    call components(n, x, on)
  end subroutine

  subroutine assumed_size(n, a, x, on, absent)
    integer, intent(in) :: n
    real(8), intent(in) :: a(m, *)
    real(8), intent(inout) :: x(m, *)
    logical, intent(in) :: on
    real(8), intent(in), optional :: absent(:, :)
    integer :: i, k

    !$acc parallel loop if(on)
    do i = 1, m
      do k = 2, n ! optimised: prefetch
        x(i, k) = x(i, k) + a(i, k) - x(i, k - 1)
        if (present(absent)) x(i, k) = absent(i, k)
      end do
    end do
  end subroutine

  subroutine components(n, x, on)
    integer, intent(in) :: n
    real(8), intent(inout) :: x(m, n)
    logical, intent(in) :: on
    type(level) :: levels(n)
    integer :: i, k

    !$acc enter data copyin(levels)
    do k = 1, n
      levels(k)%v = [(i + k, i=1, m)]
      !$acc enter data copyin(levels(k)%v)
    end do
    !$acc parallel loop present(levels) if(on)
    do i = 1, m
      do k = 2, n
        x(i, k) = x(i, k - 1) + levels(k)%v(i)
      end do
    end do
    do k = 1, n
      !$acc exit data delete(levels(k)%v)
    end do
    !$acc exit data delete(levels)
  end subroutine
end program
