! WENO fluxes in modern Fortran: an elemental function applied to array sections, functions that return derived types,
! named variable indices, and gas constants in module variables with `declare create`.
module gas
  use, intrinsic :: iso_fortran_env, only: dp => real64
  implicit none
  integer, parameter :: irho = 1, iu = 2, iv = 3, iw = 4, ip = 5, ien = 5, nvar = 5
  real(dp) :: gam, inv_gm1
  !$acc declare create(gam, inv_gm1)

  type :: face_state
    real(dp) :: cons(nvar), flux(nvar), speed
  end type

contains

  subroutine set_gas(ratio)
    real(dp), intent(in) :: ratio

    gam = ratio
    inv_gm1 = 1.0_dp / (gam - 1.0_dp)
    !$acc update device(gam, inv_gm1)
  end subroutine

  elemental real(dp) function sound_speed(rho, p)
    !$acc routine seq
    real(dp), intent(in) :: rho, p

    sound_speed = sqrt(gam * p / rho)
  end function

  pure function state_of(prim) result(s)
    !$acc routine seq
    real(dp), intent(in) :: prim(nvar)
    type(face_state) :: s

    associate (rho => prim(irho), u => prim(iu), v => prim(iv), w => prim(iw), p => prim(ip))
      s%cons = [rho, rho * u, rho * v, rho * w, p * inv_gm1 + 0.5_dp * rho * (u * u + v * v + w * w)]
      s%flux = u * s%cons
      s%flux(iu) = s%flux(iu) + p
      s%flux(ien) = s%flux(ien) + p * u
      s%speed = abs(u) + sound_speed(rho, p)
    end associate
  end function
end module

module convection
  use gas
  implicit none
  integer, parameter :: ng = 3

contains

  ! The value at the edge of cell q0 that faces cell qp1.
  elemental function weno5(qm2, qm1, q0, qp1, qp2) result(edge)
    !$acc routine seq
    real(dp), intent(in) :: qm2, qm1, q0, qp1, qp2
    real(dp) :: edge
    real(dp), parameter :: ideal(0:2) = [0.1_dp, 0.6_dp, 0.3_dp], c13 = 13.0_dp / 12.0_dp, eps = 1.0e-6_dp
    real(dp) :: beta(0:2), alpha(0:2), poly(0:2)

    beta(0) = c13 * (qm2 - 2.0_dp * qm1 + q0)**2 + 0.25_dp * (qm2 - 4.0_dp * qm1 + 3.0_dp * q0)**2
    beta(1) = c13 * (qm1 - 2.0_dp * q0 + qp1)**2 + 0.25_dp * (qm1 - qp1)**2
    beta(2) = c13 * (qp2 - 2.0_dp * qp1 + q0)**2 + 0.25_dp * (qp2 - 4.0_dp * qp1 + 3.0_dp * q0)**2
    poly(0) = 2.0_dp * qm2 - 7.0_dp * qm1 + 11.0_dp * q0
    poly(1) = -qm1 + 5.0_dp * q0 + 2.0_dp * qp1
    poly(2) = 2.0_dp * q0 + 5.0_dp * qp1 - qp2
    alpha = ideal / (eps + beta)**2
    edge = sum(alpha * poly) / (6.0_dp * sum(alpha))
  end function

  elemental real(dp) function rusanov(fl, fr, ul, ur, smax)
    !$acc routine seq
    real(dp), intent(in) :: fl, fr, ul, ur, smax

    rusanov = 0.5_dp * (fl + fr - smax * (ur - ul))
  end function

  subroutine face_fluxes(q, flux)
    real(dp), contiguous, intent(in) :: q(1 - ng:, :, :)
    real(dp), contiguous, intent(out) :: flux(0:, :, :)
    real(dp) :: ql(nvar), qr(nvar)
    type(face_state) :: left, right
    integer :: i, j

    !$acc parallel loop collapse(2) private(ql, qr, left, right) default(present)
    do j = 1, size(flux, 2)
      do i = 0, ubound(flux, 1)
        ql = weno5(q(i - 2, j, :), q(i - 1, j, :), q(i, j, :), q(i + 1, j, :), q(i + 2, j, :))
        qr = weno5(q(i + 3, j, :), q(i + 2, j, :), q(i + 1, j, :), q(i, j, :), q(i - 1, j, :))
        left = state_of(ql)
        right = state_of(qr)
        flux(i, j, :) = rusanov(left%flux, right%flux, left%cons, right%cons, max(left%speed, right%speed))
      end do
    end do
  end subroutine
end module

program weno_bench
  use bench
  use convection
  implicit none
  real(dp), allocatable :: q(:, :, :), flux(:, :, :)
  type(face_state) :: left, right
  integer :: nx, ny, i, j

  nx = merge(75, 2048, bench_small())
  ny = merge(23, 2048, bench_small())
  allocate (q(1 - ng:nx + ng, ny, nvar), flux(0:nx, ny, nvar))
  call fill_noise(q, size(q), 1)
  q = 1 + 0.5_dp * q
  call set_gas(1.4_dp)

  !$acc data copyin(q) copyout(flux)
  do while (bench_repeat())
    call face_fluxes(q, flux)
  end do
  !$acc end data

  do j = ny, 1, -11
    do i = 0, nx
      left = state_of(weno5(q(i - 2, j, :), q(i - 1, j, :), q(i, j, :), q(i + 1, j, :), q(i + 2, j, :)))
      right = state_of(weno5(q(i + 3, j, :), q(i + 2, j, :), q(i + 1, j, :), q(i, j, :), q(i - 1, j, :)))
      call expect(flux(i, j, :), &
                  rusanov(left%flux, right%flux, left%cons, right%cons, max(left%speed, right%speed)), 1e-11_dp)
    end do
  end do
  call bench_report('weno', checksum(flux, size(flux)))
end program
