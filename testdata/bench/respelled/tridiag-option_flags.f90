! Implicit vertical diffusion as a weather model's physics scheme: namelist options and optional arguments tested in
! the loop, assumed-shape fields, and two-dimensional work arrays that the module keeps on the device.
module vdiff_config
  implicit none
  integer, parameter :: wp = selected_real_kind(12, 307)
  integer, parameter :: top_zero_value = 1, top_zero_flux = 2

  integer :: itype_top = top_zero_value
  logical :: llimit_kappa = .false.
  real(wp) :: kappa_min = 0.01_wp
end module

module vdiff
  use vdiff_config
  implicit none
  private
  public :: vdiff_init, vdiff_run, vdiff_finalize

  real(wp), allocatable :: zc(:, :), zd(:, :)

contains

  subroutine vdiff_init(ncol, nlev)
    integer, intent(in) :: ncol, nlev

    allocate (zc(ncol, nlev), zd(ncol, nlev))
    !$acc enter data create(zc, zd)
  end subroutine

  subroutine vdiff_finalize()
    !$acc exit data delete(zc, zd)
    deallocate (zc, zd)
  end subroutine

  ! kappa(:, k) couples level k to the one above. Without sfc_flux there is no flux at the ground.
  subroutine vdiff_run(its, ite, kte, dt, kappa, t, tnew, sfc_flux, tend, lacc)
    integer, intent(in) :: its, ite, kte
    real(wp), intent(in) :: dt, kappa(:, :), t(:, :)
    real(wp), intent(out) :: tnew(:, :)
    real(wp), intent(in), optional :: sfc_flux(:)
    real(wp), intent(inout), optional :: tend(:, :)
    logical, intent(in), optional :: lacc
    real(wp) :: zkappa, zbelow, zabove, zpivot, zrhs
    logical :: lzacc, lsfc_flux
    integer :: i, k

    lzacc = .false.
    if (present(lacc)) lzacc = lacc
    lsfc_flux = present(sfc_flux)

    !$acc parallel default(present) if(lzacc)
    !$acc loop gang vector private(zkappa, zbelow, zabove, zpivot, zrhs)
    do i = its, ite
      zabove = 0.0_wp
      !$acc loop seq
      do k = 1, kte
        zkappa = kappa(i, k)
        if (llimit_kappa) zkappa = max(zkappa, kappa_min)
        if (k == kte .and. itype_top == top_zero_flux) zkappa = 0.0_wp
        zbelow = zabove
        zabove = dt * zkappa
        if (k == 1) then
          zpivot = 1.0_wp / (1.0_wp + zabove)
          zrhs = t(i, k)
          if (lsfc_flux) zrhs = zrhs + dt * sfc_flux(i)
        else
          zpivot = 1.0_wp / (1.0_wp + zabove + zbelow * (1.0_wp - zc(i, k - 1)))
          zrhs = t(i, k) + zbelow * zd(i, k - 1)
        end if
        zc(i, k) = zabove * zpivot
        zd(i, k) = zrhs * zpivot
      end do

      tnew(i, kte) = zd(i, kte)
      !$acc loop seq
      do k = kte - 1, 1, -1
        tnew(i, k) = zd(i, k) + zc(i, k) * tnew(i, k + 1)
      end do

      if (present(tend)) then
        !$acc loop seq
        do k = 1, kte
          tend(i, k) = tend(i, k) + (tnew(i, k) - t(i, k)) / dt
        end do
      end if
    end do
    !$acc end parallel
  end subroutine
end module

program tridiag_bench
  use bench
  use vdiff_config, only: wp
  use vdiff
  implicit none
  real(wp), parameter :: dt = 2
  real(wp), allocatable :: kappa(:, :), t(:, :), tnew(:, :), flux_below(:), flux_above(:)
  integer :: ncol, nlev, k

  ncol = merge(301, 400000, bench_small())
  nlev = merge(17, 64, bench_small())
  allocate (kappa(ncol, nlev), t(ncol, nlev), tnew(ncol, nlev), flux_below(ncol))
  call fill_noise(kappa, size(kappa), 1)
  call fill_noise(t, size(t), 2)

  call vdiff_init(ncol, nlev)
  !$acc data copyin(kappa, t) copyout(tnew)
  do while (bench_repeat())
    call vdiff_run(1, ncol, nlev, dt, kappa, t, tnew, lacc=.true.)
  end do
  !$acc end data
  call vdiff_finalize()

  ! The solution must satisfy the equations.
  flux_below = 0
  do k = 1, nlev
    flux_above = dt * kappa(:, k) * (tnew(:, k) - merge(tnew(:, min(k + 1, nlev)), 0.0_wp, k < nlev))
    call expect(tnew(:, k) + flux_above - flux_below, t(:, k), 1e-12_wp)
    flux_below = flux_above
  end do
  call bench_report('tridiag', checksum(tnew, size(tnew)))
end program
