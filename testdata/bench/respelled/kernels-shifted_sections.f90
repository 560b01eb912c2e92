! The kernels region as a mesoscale model writes it: array syntax throughout, shifted sections between named bounds,
! and prognostic fields that are slots of one module array.
module modd_fields
  use, intrinsic :: iso_fortran_env, only: jprb => real64
  implicit none
  integer, parameter :: jphext = 1 ! halo width
  integer, parameter :: jp_state = 1, jp_tend = 2, jp_guess = 3, jp_nslots = 3
  real(jprb), allocatable :: xfields(:, :, :), xresid(:, :)
end module

module mode_residual
  use modd_fields, only: jprb, jphext
  implicit none

contains

  subroutine guess_and_residual(ptstep, pthm, prths, pth, presid, pnorm)
    real(jprb), intent(in) :: ptstep
    real(jprb), dimension(:, :), intent(in) :: pthm, prths
    real(jprb), dimension(:, :), intent(out) :: pth
    real(jprb), dimension(:, :), intent(inout) :: presid
    real(jprb), intent(out) :: pnorm
    integer :: iib, iie, ijb, ije

    iib = 1 + jphext
    iie = size(pth, 1) - jphext
    ijb = 1 + jphext
    ije = size(pth, 2) - jphext

    !$acc data present(pthm, prths, pth, presid)
    !$acc kernels
    pth(:, :) = pthm(:, :) + ptstep * prths(:, :)
    presid(iib:iie, ijb:ije) = pth(iib - 1:iie - 1, ijb:ije) + pth(iib + 1:iie + 1, ijb:ije) &
                               + pth(iib:iie, ijb - 1:ije - 1) + pth(iib:iie, ijb + 1:ije + 1) &
                               - 4.0_jprb * pth(iib:iie, ijb:ije)
    pnorm = sum(presid(iib:iie, ijb:ije) * presid(iib:iie, ijb:ije))
    !$acc end kernels
    !$acc end data
  end subroutine
end module

program kernels_bench
  use bench
  use modd_fields
  use mode_residual
  implicit none
  real(jprb) :: dt, norm
  integer :: nx, ny

  nx = merge(70, 4096, bench_small())
  ny = merge(45, 2048, bench_small())
  allocate (xfields(nx, ny, jp_nslots), xresid(nx, ny))
  call fill_noise(xfields(:, :, jp_state), nx * ny, 1)
  call fill_noise(xfields(:, :, jp_tend), nx * ny, 2)
  xfields(:, :, jp_guess) = 0
  xresid(:, :) = 0
  dt = 0.5_jprb

  !$acc enter data copyin(xfields, xresid)
  do while (bench_repeat())
    call guess_and_residual(dt, xfields(:, :, jp_state), xfields(:, :, jp_tend), xfields(:, :, jp_guess), xresid, norm)
  end do
  !$acc update self(xfields(:, :, jp_guess:jp_guess), xresid)
  !$acc exit data delete(xfields, xresid)

  associate (u => xfields(:, :, jp_state), v => xfields(:, :, jp_tend), w => xfields(:, :, jp_guess), r => xresid)
    call expect(w, u + dt * v, 1e-14_jprb)
    call expect(r(2:nx - 1, 2:ny - 1), w(:nx - 2, 2:ny - 1) + w(3:, 2:ny - 1) + w(2:nx - 1, :ny - 2) + w(2:nx - 1, 3:) &
                - 4 * w(2:nx - 1, 2:ny - 1), 1e-13_jprb)
    call expect(norm, sum(r**2), 1e-10_jprb)
    call bench_report('kernels', norm + checksum(r, size(r)))
  end associate
end program
