! The heat step as a solar MHD code writes it: do concurrent in a kernels region, a table of stencil weights, and
! solver vectors that the operator sees as 3-D arrays with the boundary at 1 and n.
module number_types
  use, intrinsic :: iso_fortran_env, only: real64
  implicit none
  integer, parameter :: r_typ = real64
end module

module local_dims
  implicit none
  integer :: nr, nrm1, nt, ntm1, np, npm1
end module

module operators
  use number_types
  use local_dims
  implicit none
  real(r_typ) :: a(7)

contains

  subroutine load_weights(alpha)
    real(r_typ), intent(in) :: alpha

    a(:) = alpha
    a(4) = 1 - 6 * alpha
    !$acc enter data copyin(a)
  end subroutine

  subroutine apply_operator(x, y)
    real(r_typ), dimension(nr, nt, np), intent(in) :: x
    real(r_typ), dimension(nr, nt, np), intent(inout) :: y
    integer :: i, j, k

    !$acc kernels present(a, x, y)
    do concurrent (k = 2:npm1, j = 2:ntm1, i = 2:nrm1)
      y(i, j, k) = a(1) * x(i, j, k - 1) &
                   + a(2) * x(i, j - 1, k) &
                   + a(3) * x(i - 1, j, k) &
                   + a(4) * x(i, j, k) &
                   + a(5) * x(i + 1, j, k) &
                   + a(6) * x(i, j + 1, k) &
                   + a(7) * x(i, j, k + 1)
    end do
    !$acc end kernels
  end subroutine
end module

program stencil3d_bench
  use bench
  use operators
  implicit none
  real(r_typ), parameter :: alpha = 0.1_r_typ
  real(r_typ), allocatable :: p(:), ap(:)

  nr = merge(38, 384, bench_small()) + 2
  nt = merge(21, 320, bench_small()) + 2
  np = merge(13, 256, bench_small()) + 2
  nrm1 = nr - 1
  ntm1 = nt - 1
  npm1 = np - 1
  allocate (p(nr * nt * np))
  call fill_noise(p, size(p), 1)
  ap = p
  call load_weights(alpha)

  !$acc enter data copyin(p, ap)
  do while (bench_repeat())
    call apply_operator(p, ap)
  end do
  !$acc exit data copyout(ap) delete(p, a)

  call verify_step(p, ap)
  call bench_report('stencil3d', checksum(ap, size(ap)))

contains

  subroutine verify_step(t, tnew)
    real(r_typ), intent(in) :: t(nr, nt, np), tnew(nr, nt, np)
    integer :: j, k

    do k = 2, npm1
      do j = 2, ntm1
        call expect(tnew(2:nrm1, j, k), (1 - 6 * alpha) * t(2:nrm1, j, k) &
                    + alpha * (t(:nr - 2, j, k) + t(3:, j, k) + t(2:nrm1, j - 1, k) + t(2:nrm1, j + 1, k) &
                               + t(2:nrm1, j, k - 1) + t(2:nrm1, j, k + 1)), 1e-13_r_typ)
      end do
    end do
  end subroutine
end program
