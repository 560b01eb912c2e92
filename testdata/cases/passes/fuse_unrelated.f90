! Neighbouring nests of a `kernels` region that share no data run as one, if they have the same points.
program main
  implicit none
  integer, parameter :: sizes(2, 4) = reshape([30, 20, 1, 30, 0, 5, 5, -1], [2, 4])
  integer :: s
  do s = 1, 4
    if (any(results(.true., sizes(1, s), sizes(2, s)) /= results(.false., sizes(1, s), sizes(2, s)))) error stop 'FAIL'
  end do
  print '(a)', 'PASS'
contains
  function results(on, n, m)
    logical :: on
    integer :: n, m, results(3*900 + 4), i, j, p, total, most, least, added
    integer, target :: a(30, 30), b(30, 30), c(0:29, 30)
    integer, pointer :: shifted(:, :)

    a = reshape([(p, p = 1, 900)], [30, 30]); b = -a; c = 2; total = 1; most = -5000
    shifted => a(2:, :)
    !$acc data copy(a, b, c) if(on)
    !$acc kernels if(on)
    a(:n, :m) = a(:n, :m) + 1
    b(:n, :m) = 2*b(:n, :m) ! optimised: fuse
    c(:n - 1, :m) = 7
    b(:m, :n) = b(:m, :n) + 3
    !$acc end kernels

    !$acc kernels if(on)
    do j = 1, m
      do i = 1, n
        total = total + a(i, j)
        a(i, j) = i - j
      end do
    end do
    do i = 1, m ! optimised: fuse
      do j = 1, n
        most = max(most, b(j, i))
        b(j, i) = i + 2*j
      end do
    end do
    !$acc end kernels

    !$acc kernels if(on)
    least = minval(a(:n, :m))
    added = sum(b(:n, :m))
    !$acc end kernels

    !$acc kernels present(shifted) if(on)
    a(:29, :m) = 4
    c(:28, :m) = shifted(:29, :m)
    !$acc end kernels
    !$acc end data
    results = [a, b, c, total, most, least, added]
  end function
end program
