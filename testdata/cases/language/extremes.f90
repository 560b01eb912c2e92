! `maxval` and `minval` of NaNs, of infinities and of nothing are what the standard's IEEE rules give.
program extremes
  use, intrinsic :: ieee_arithmetic
  implicit none
  integer, parameter :: n = 3000
  real(8) :: nan, inf, big, a(n, 4), by_kernels(5, 4), by_thread(5, 4), by_dim(4), expected(5, 4)
  integer :: j, none

  nan = ieee_value(nan, ieee_quiet_nan)
  inf = ieee_value(inf, ieee_positive_inf)
  big = huge(big)
  none = 0
  a(:, 1) = nan
  a(:, 2) = -inf
  a(:, 3) = nan
  a(n - 7, 3) = -2
  a(:, 4) = inf
  a(1, 4) = nan
  expected(:, 1) = [nan, nan, -big, nan, big]
  expected(:, 2) = [-inf, -inf, -big, -inf, -inf]
  expected(:, 3) = [-2d0, -2d0, -big, -2d0, -2d0]
  expected(:, 4) = [inf, inf, -big, nan, big]

  !$acc data copyin(a)
  do j = 1, 4
    !$acc kernels
    by_kernels(1, j) = maxval(a(:, j))
    by_kernels(2, j) = minval(a(:, j))
    by_kernels(3, j) = maxval(a(:none, j))
    by_kernels(4, j) = maxval(a(:, j), .not. (a(:, j) > 0))
    by_kernels(5, j) = minval(a(:, j), a(:, j) < 0)
    !$acc end kernels
  end do
  !$acc parallel loop
  do j = 1, 4
    by_thread(:, j) = [maxval(a(:, j)), minval(a(:, j)), maxval(a(:none, j)), maxval(a(:, j), .not. (a(:, j) > 0)), &
                       minval(a(:, j), a(:, j) < 0)]
  end do
  !$acc kernels
  by_dim = maxval(a, dim=1)
  !$acc end kernels
  !$acc end data

  if (.not. all(same(by_kernels, expected))) error stop 1
  if (.not. all(same(by_thread, expected))) error stop 2
  if (.not. all(same(by_dim, expected(1, :)))) error stop 3
  print *, 'PASS'
contains
  elemental logical function same(x, y)
    real(8), intent(in) :: x, y
    same = x == y .or. ieee_is_nan(x) .and. ieee_is_nan(y)
  end function
end program
