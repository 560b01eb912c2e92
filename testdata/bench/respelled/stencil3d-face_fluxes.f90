! The 3-D stencil as a finite-volume DNS code writes it: differences of face fluxes, assumed-shape dummies with halo
! bounds, loop limits in lo(3) and hi(3), and a tuned gang, worker and vector schedule on an async queue.
module mod_scalar
  use, intrinsic :: iso_fortran_env, only: rp => real64
  implicit none
  private
  public :: rp, diffuse_scalar

contains

  subroutine diffuse_scalar(lo, hi, nh, dli, visc, dt, s, snew)
    integer, intent(in), dimension(3) :: lo, hi
    integer, intent(in) :: nh
    real(rp), intent(in), dimension(3) :: dli
    real(rp), intent(in) :: visc, dt
    real(rp), intent(in), dimension(lo(1) - nh:, lo(2) - nh:, lo(3) - nh:) :: s
    real(rp), intent(inout), dimension(lo(1) - nh:, lo(2) - nh:, lo(3) - nh:) :: snew
    real(rp) :: dxi, dyi, dzi, dsdxp, dsdxm, dsdyp, dsdym, dsdzp, dsdzm, dsdt
    integer :: i, j, k, im, ip, jm, jp, km, kp

    dxi = dli(1)
    dyi = dli(2)
    dzi = dli(3)

    !$acc parallel default(present) copyin(lo, hi) num_workers(4) vector_length(64) async(1)
    !$acc loop gang worker collapse(2) private(jm, jp, km, kp)
    do k = lo(3), hi(3)
      do j = lo(2), hi(2)
        km = k - 1
        kp = k + 1
        jm = j - 1
        jp = j + 1
        !$acc loop vector private(im, ip, dsdxp, dsdxm, dsdyp, dsdym, dsdzp, dsdzm, dsdt)
        do i = lo(1), hi(1)
          im = i - 1
          ip = i + 1
          dsdxp = (s(ip, j, k) - s(i, j, k)) * dxi
          dsdxm = (s(i, j, k) - s(im, j, k)) * dxi
          dsdyp = (s(i, jp, k) - s(i, j, k)) * dyi
          dsdym = (s(i, j, k) - s(i, jm, k)) * dyi
          dsdzp = (s(i, j, kp) - s(i, j, k)) * dzi
          dsdzm = (s(i, j, k) - s(i, j, km)) * dzi
          dsdt = visc * ((dsdxp - dsdxm) * dxi + (dsdyp - dsdym) * dyi + (dsdzp - dsdzm) * dzi)
          snew(i, j, k) = s(i, j, k) + dt * dsdt
        end do
      end do
    end do
    !$acc end parallel
  end subroutine
end module

program stencil3d_bench
  use bench
  use mod_scalar
  implicit none
  integer, parameter :: nh = 1
  real(rp), parameter :: alpha = 0.1_rp
  real(rp), allocatable, dimension(:, :, :) :: t, tnew
  real(rp) :: dli(3)
  integer :: lo(3), hi(3)

  lo(:) = 1
  hi(:) = merge([38, 21, 13], [384, 320, 256], bench_small())
  dli(:) = 1
  allocate (t(lo(1) - nh:hi(1) + nh, lo(2) - nh:hi(2) + nh, lo(3) - nh:hi(3) + nh))
  call fill_noise(t, size(t), 1)
  allocate (tnew, source=t)

  !$acc enter data copyin(lo, hi, t, tnew)
  do while (bench_repeat())
    call diffuse_scalar(lo, hi, nh, dli, alpha, 1.0_rp, t, tnew)
    !$acc wait(1)
  end do
  !$acc exit data copyout(tnew) delete(lo, hi, t)

  associate (nx => hi(1), ny => hi(2), nz => hi(3))
    call expect(tnew(1:nx, 1:ny, 1:nz), (1 - 6 * alpha) * t(1:nx, 1:ny, 1:nz) &
                + alpha * (t(:nx - 1, 1:ny, 1:nz) + t(2:, 1:ny, 1:nz) + t(1:nx, :ny - 1, 1:nz) + t(1:nx, 2:, 1:nz) &
                           + t(1:nx, 1:ny, :nz - 1) + t(1:nx, 1:ny, 2:)), 1e-13_rp)
  end associate
  call bench_report('stencil3d', checksum(tnew, size(tnew)))
end program
