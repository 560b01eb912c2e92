! Reduction, location, inquiry and rearranging intrinsics give what the host gives, in kernels and in one thread.
program array_intrinsics
  implicit none
  integer, parameter :: n = 23, m = 4
  integer :: a(0:n - 1, m), on_host(n, 40), on_device(n, 40), i

  a = reshape([(mod(i*i + 3*i, 41) - 20, i=1, n*m)], shape(a))
  call work(a, on_host, .false.)
  call work(a, on_device, .true.)
  if (any(on_host /= on_device)) then
    print *, 'first difference at', findloc(on_host /= on_device, .true.)
    error stop 1
  end if
  print '(a)', 'PASS'
contains
  subroutine work(a, r, offload)
    integer, intent(in) :: a(0:, :)
    integer, intent(out) :: r(:, :)
    logical, intent(in) :: offload
    integer :: i, d
    real(8) :: x(3), rotation(3, 3)
    complex :: z(2)

    r = 0
    d = 2
    z = [(1, 2), (3, -1)]
    !$acc kernels if(offload) copy(r)
    r(1, 1) = sum(a) + sum(a, a > 0) + product(a(:3, 1), mask=a(:3, 1) /= 0)
    r(2, 1) = maxval(a) - minval(abs(a), a /= 0) + count(a < 0)
    r(3, 1) = merge(1, 0, any(a > 19)) + merge(2, 0, all(a > -21)) + merge(4, 0, parity(a > 0))
    r(4, 1) = dot_product(a(:, 1), a(:, 2)) + nint(aimag(dot_product(z, z(2:1:-1))))
    r(5:7, 1) = [iall(a + 64), iany(a(:, 1)), iparity(a)]
    r(8:9, 1) = [maxval(a(3:2, 1)), minval(a(:, 1), a(:, 1) > 99)]
    r(:, 2) = sum(a, dim=2)
    r(:m, 3) = maxval(a, 1, a < 10) + count(a > 0, 1)
    r(:2, 4) = maxloc(a)
    r(3:4, 4) = minloc(a, mask=a > 0) + 100*maxloc(a, back=.true.)
    r(5:6, 4) = findloc(a, a(7, 2))
    r(7:9, 4) = [maxloc(a(:, 3), 1), findloc(a(:, 1), 99, 1), findloc(a(:, 2) > 0, .true., dim=1, back=.true.)]
    r(:, 5) = minloc(a, dim=2)
    r(:, 6) = matmul(a, a(1, :))
    r(:m, 7) = matmul(a(:, 1), a)
    r(:m, 8:11) = matmul(transpose(a), a + 1)
    r(:, 12:15) = cshift(a, -3) + cshift(a, a(:, 1), dim=2)
    r(:, 16:19) = eoshift(a, 2) + eoshift(a, -1, 7, 2)
    r(:, 20:23) = spread(a(:, 2), 2, m) + spread(a(2, :), 1, n)
    r(:6, 24:25) = reshape(a(:4, 1), [6, 2], pad=[8, 9], order=[2, 1])
    r(:, 26) = pack(a(:, 1), a(:, 1) > 0, a(:, 2))
    r(:, 27) = unpack(a(:, 3), a(:, 1) > 0, -1)
    r(:count(a(:, 2) < 0), 28) = pack(a(:, 2), a(:, 2) < 0)
    r(:12, 29) = [shape(a), lbound(a), ubound(a), size(a), size(a, d), lbound(a, d - 1), ubound(a(2:9:3, 1), 1), &
                  size(a(5:1, :)), rank(a)]
    r(:, 38) = sum(a, dim=d) + maxloc(a, d) + sum(cshift(a, 1, d - 1)*spread(a(:, 1), d, m), 2)
    r(:m, 39) = count(a > 0, d - 1) + sum(a(:, 1), d - 1)
    !$acc end kernels

    !$acc parallel loop if(offload) copy(r) private(x, rotation)
    do i = 1, n
      x = a(i - 1, 1:3)
      rotation = reshape([0, 1, 0, -1, 0, 0, 0, 0, i], [3, 3])
      x = matmul(rotation, x)
      r(i, 30:32) = nint(x)
      r(i, 33) = nint(100*norm2(x))
      r(i, 34) = sum(a(:i - 1, 2)) + maxloc(x, 1)
      r(i, 35:36) = transfer(x(1), [0])
      r(i, 37) = nint(transfer(r(i, 35:36), 1d0))
    end do
  end subroutine
end program
