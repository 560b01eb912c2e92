! `cache` and `tile` on nests with ragged edges, lopsided halos, a transposed read and a guarded one.
program halos
  implicit none
  integer, parameter :: nx = 301, ny = 275, nz = 3, length = 40003
  integer :: a(-1:nx + 1, 0:ny + 3, nz), b(nx, ny, nz), across(ny, nx), line(-3:length + 4), blurred(length)
  integer :: i, j, k, d, total, weighted

  a = reshape([(mod(7*i, 23), i=1, size(a))], shape(a))
  line = [(mod(i*5, 17), i=1, size(line))]

  total = 0
  !$acc parallel loop collapse(3) reduction(+:total) ! optimised: cache
  do k = 1, nz
    do j = 1, ny
      do i = 1, nx
        !$acc cache(a(i-2:i+1, j-1:j+3, k))
        b(i, j, k) = a(i - 2, j, k) + 2*a(i + 1, j - 1, k) + 3*a(i, j + 3, k) + a(i, j, 1) - a(i, j + 1, 1)
        if (i < nx - 5) b(i, j, k) = b(i, j, k) + a(i + 7, j, k)
        total = total + b(i, j, k)
      end do
    end do
  end do
  if (total /= sum(b)) error stop 'reduction'
  b(:nx - 6, :, :) = b(:nx - 6, :, :) - a(8:, 1:ny, :)
  b = b - spread(a(1:nx, 1:ny, 1) - a(1:nx, 2:ny + 1, 1), 3, nz)
  if (any(b /= a(-1:nx - 2, 1:ny, :) + 2*a(2:, :ny - 1, :) + 3*a(1:nx, 4:, :))) error stop 'stencil'

  !$acc parallel loop tile(32, 32) ! optimised: cache
  do i = 1, nx
    do j = 1, ny
      across(j, i) = a(i, j, 2)
    end do
  end do
  if (any(across /= transpose(a(1:nx, 1:ny, 2)))) error stop 'transpose'

  !$acc parallel loop private(weighted) ! optimised: cache
  do i = 1, length
    !$acc cache(line(i-4:i+4))
    weighted = 0
    !$acc loop seq
    do d = 4, -4, -2
      weighted = weighted + (d + 9)*line(i - d)
    end do
    blurred(i) = weighted
  end do
  do i = 1, length
    if (blurred(i) /= sum([((d + 9)*line(i - d), d=-4, 4, 2)])) error stop 'convolution'
  end do
  print '(a)', 'PASS'
end program
