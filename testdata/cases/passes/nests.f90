! Neighbouring nests that may and may not merge, on shapes that are ragged, thin and empty.
program nests
  implicit none
  call check(1301, 1207)
  call check(3, 70001)
  call check(2, 2)
  call check(0, 5)
  print '(a)', 'PASS'
contains
  subroutine check(nx, ny)
    integer, intent(in) :: nx, ny
    integer, allocatable :: u(:, :), w(:, :), r(:, :), want(:, :)
    integer(8) :: total
    integer :: largest
    allocate (u(nx, ny), w(nx, ny), r(nx, ny), want(nx, ny))
    call fill(nx, ny, u)
    r = 1
    call relax(nx, ny, u, w, r, total, largest)
    want = 1
    if (nx > 2 .and. ny > 2) want(2:nx - 1, 2:ny - 1) = 2*(u(:nx - 2, 2:ny - 1) - u(2:nx - 1, 3:))
    if (any(w /= 2*u + 3) .or. any(r /= want)) error stop 'arrays'
    if (total /= sum(int(want, 8)**2) .or. largest /= max(-1, maxval(w))) error stop 'reductions'
  end subroutine

  subroutine fill(nx, ny, u)
    integer, intent(in) :: nx, ny
    integer, intent(out) :: u(nx, ny)
    integer :: i, j
    ! The unit stride is on the outer loop.
    !$acc parallel loop
    do i = 1, nx
      do j = ny, 1, -1 ! optimised: coarsen
        u(i, j) = mod(i + 3*j, 19)
      end do
    end do
  end subroutine

  subroutine relax(nx, ny, u, w, r, total, largest)
    integer, intent(in) :: nx, ny, u(nx, ny)
    integer, intent(inout) :: w(nx, ny), r(nx, ny)
    integer(8), intent(out) :: total
    integer, intent(out) :: largest
    integer :: i, j
    !$acc kernels
    w = 2*u
    largest = -1
    do j = 1, ny ! optimised: fuse
      do i = 1, nx
        w(i, j) = w(i, j) + 3
        largest = max(largest, w(i, j))
      end do
    end do
    do j = 2, ny - 1 ! optimised: sweep
      do i = 2, nx - 1
        r(i, j) = w(i - 1, j) - w(i, j + 1)
      end do
    end do
    total = sum(int(r, 8)**2) ! optimised: fuse
    !$acc end kernels
  end subroutine
end program
