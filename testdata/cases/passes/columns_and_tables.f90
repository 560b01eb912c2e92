! A matrix product, atomics on small and large tables, and columns whose private arrays are sized at run time.
program columns_and_tables
  implicit none
  call multiply(601, 1099, 19)
  call tabulate(300007, 9)
  call tabulate(300007, 20011)
  call take_moments(300007)
  call sweep_columns(1013, 37)
  call sweep_columns(67, 1001)
  print '(a)', 'PASS'
contains
  subroutine multiply(m, n, depth)
    integer, intent(in) :: m, n, depth
    real(8), allocatable :: a(:, :), b(:, :), c(:, :)
    integer :: i, j, k
    allocate (a(m, depth), b(depth, n), c(m, n))
    a = reshape([(mod(i, 7), i=1, m*depth)], shape(a))
    b = reshape([(mod(i, 5) - 2, i=1, depth*n)], shape(b))
    !$acc kernels
    do j = 1, n ! optimised: tile
      do i = 1, m
        c(i, j) = 0
        do k = 1, depth
          c(i, j) = c(i, j) + a(i, k)*b(k, j)
        end do
      end do
    end do
    !$acc end kernels
    if (any(c /= matmul(a, b))) error stop 'product'
  end subroutine

  subroutine tabulate(n, bins)
    integer, intent(in) :: n, bins
    integer :: counts(0:bins - 1, 2), want(0:bins - 1, 2), i, bin
    real(8) :: largest(-3:bins - 4), want_largest(-3:bins - 4)
    counts = 5; want = 5; largest = -1; want_largest = -1
    !$acc parallel loop reduction(max:largest) ! optimised: tally
    do i = 1, n
      bin = mod(7*i, bins)
      !$acc atomic
      counts(bin, 1 + mod(i, 2)) = counts(bin, 1 + mod(i, 2)) + 2
      largest(bin - 3) = max(largest(bin - 3), real(mod(i, 1000), 8))
    end do
    do i = 1, n
      bin = mod(7*i, bins)
      want(bin, 1 + mod(i, 2)) = want(bin, 1 + mod(i, 2)) + 2
      want_largest(bin - 3) = max(want_largest(bin - 3), real(mod(i, 1000), 8))
    end do
    if (any(counts /= want) .or. any(largest /= want_largest)) error stop 'tables'
  end subroutine

  subroutine take_moments(n)
    integer, intent(in) :: n
    integer :: moments(0:2, 2), part(5), odd, i, k
    moments = 1; part = 0; odd = 0
    !$acc parallel loop reduction(+:moments) copy(odd, part(2:3)) ! optimised: tally
    do i = 1, n
      do k = 0, 2
        moments(k, 1 + mod(i, 2)) = moments(k, 1 + mod(i, 2)) + mod(i, 4)**k
      end do
      !$acc atomic
      odd = odd - mod(i, 2)
      !$acc atomic
      part(2 + mod(i, 2)) = max(part(2 + mod(i, 2)), i)
    end do
    if (any(moments /= 1 + reshape([150003, 150004, 300008, 150004, 300008, 750020], [3, 2]))) error stop 'moments'
    if (odd /= -150004 .or. any(part /= [0, n - 1, n, 0, 0])) error stop 'tiny tables'
  end subroutine

  subroutine sweep_columns(columns, levels)
    integer, intent(in) :: columns, levels
    integer :: q(columns, levels), got(columns, levels), work(0:levels), i, k
    q = reshape([(mod(i, 17), i=1, columns*levels)], shape(q))
    !$acc parallel loop gang vector private(work)
    do i = 1, columns
      work(0) = i
      do k = 1, levels ! optimised: load-ahead
        work(k) = mod(3*work(k - 1) + q(i, k), 1009)
      end do
      do k = levels, 1, -1
        got(i, k) = work(levels + 1 - k) - q(i, k)
      end do
    end do
    do i = 1, columns
      work(0) = i
      do k = 1, levels
        work(k) = mod(3*work(k - 1) + q(i, k), 1009)
      end do
      if (any(got(i, :) /= work(levels:1:-1) - q(i, :))) error stop 'columns'
    end do
  end subroutine
end program
