! Sums that a loop keeps in an array element. Each runs on the host, then on the device.
program promote_sums
  implicit none
  integer, parameter :: n = 90
  integer :: start(n + 1), column(70*n), i, trips
  real(8) :: a(70*n), x(n), y(n, 2), f(2, n, 2)

  start(1) = 1
  do i = 1, n
    start(i + 1) = start(i) + merge(0, mod(13*i, 70), mod(i, 4) == 2)
  end do
  column = [(mod(7*i, n) + 1, i=1, size(column))]
  a = [(mod(i, 5) - 1, i=1, size(a))]
  x = [(mod(i, 9), i=1, n)]
  y = 3
  f = 4
  do trips = 0, 3
    call run(trips, .false., y(:, 1), f(:, :, 1))
    call run(trips, .true., y(:, 2), f(:, :, 2))
    if (any(y(:, 1) /= y(:, 2)) .or. any(f(:, :, 1) /= f(:, :, 2))) error stop 'FAIL'
  end do
  print *, 'PASS'
contains
  subroutine run(trips, on, y, f)
    integer, intent(in) :: trips
    logical, intent(in) :: on
    real(8), intent(inout) :: y(n), f(2, n)
    integer :: i, j, k

    !$acc parallel loop if(on)
    do i = 1, n
      do k = start(i), start(i + 1) - 1 ! optimised: promote
        y(i) = y(i) + a(k)*x(column(k))
      end do
    end do

    !$acc kernels if(on)
    do i = 1, n
      y(i) = -y(i)
      do k = start(i + 1) - 1, start(i), -1 ! optimised: promote
        y(i) = y(i) - a(k)*x(column(k))
      end do
      y(i) = y(i) + k
    end do
    !$acc end kernels

    !$acc parallel loop gang vector if(on)
    do i = 1, n
      do j = 1, trips ! optimised: promote
        if (j == i) cycle
        f(:, i) = f(:, i) + [x(j), x(i)]
      end do
      do j = 2*trips, 1, -2 ! optimised: promote
        if (i /= j) y(i) = y(i) + x(j)
      end do
    end do
  end subroutine
end program
