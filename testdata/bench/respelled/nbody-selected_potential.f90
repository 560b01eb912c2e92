! All-pairs forces as a molecular dynamics code writes them: an array of particle records, run-time settings in
! declared module variables, and a pair routine that selects the potential.
module pair_settings
  use, intrinsic :: iso_fortran_env, only: wp => real32
  implicit none
  integer, parameter :: pot_plummer = 1, pot_yukawa = 2, pot_lennard_jones = 3
  integer :: potential
  real(wp) :: soft2, screening
  !$acc declare create(potential, soft2, screening)
end module

module pair_forces
  use pair_settings
  implicit none

  type :: particle_t
    real(wp) :: x, y, z, mass
  end type

contains

  ! The acceleration towards a source, divided by its distance.
  pure function pair_factor(rsq, strength) result(gamma)
    !$acc routine seq
    real(wp), value :: rsq, strength
    real(wp) :: gamma, rinv, r

    select case (potential)
    case (pot_plummer)
      rinv = 1.0_wp / sqrt(rsq + soft2)
      gamma = strength * rinv**3
    case (pot_yukawa)
      r = sqrt(rsq + soft2)
      gamma = strength * (1.0_wp + screening * r) * exp(-screening * r) / r**3
    case (pot_lennard_jones)
      rinv = 1.0_wp / sqrt(rsq + soft2)
      gamma = 24.0_wp * strength * rinv**8 * (1.0_wp - 2.0_wp * rinv**6)
    case default
      gamma = 0.0_wp
    end select
  end function

  subroutine two_body_forces(natms, parts, acc)
    integer, intent(in) :: natms
    type(particle_t), intent(in) :: parts(:)
    real(wp), intent(out) :: acc(:, :)
    real(wp) :: xi, yi, zi, xdf, ydf, zdf, fix, fiy, fiz, gamma
    integer :: iatm, jatm

    !$acc parallel loop gang vector vector_length(128) present(parts, acc) &
    !$acc   private(xi, yi, zi, xdf, ydf, zdf, fix, fiy, fiz, gamma)
    targets: do iatm = 1, natms
      xi = parts(iatm)%x
      yi = parts(iatm)%y
      zi = parts(iatm)%z
      fix = 0.0_wp
      fiy = 0.0_wp
      fiz = 0.0_wp
      !$acc loop seq
      sources: do jatm = 1, natms
        if (jatm == iatm) cycle sources
        xdf = parts(jatm)%x - xi
        ydf = parts(jatm)%y - yi
        zdf = parts(jatm)%z - zi
        gamma = pair_factor(xdf**2 + ydf**2 + zdf**2, parts(jatm)%mass)
        fix = fix + gamma * xdf
        fiy = fiy + gamma * ydf
        fiz = fiz + gamma * zdf
      end do sources
      acc(1, iatm) = fix
      acc(2, iatm) = fiy
      acc(3, iatm) = fiz
    end do targets
  end subroutine
end module

program nbody_bench
  use, intrinsic :: iso_fortran_env, only: real64
  use bench
  use pair_forces
  implicit none
  type(particle_t), allocatable :: parts(:)
  real(wp), allocatable :: acc(:, :)
  real(real64), allocatable :: draw(:, :)
  real(real64) :: want(3), d(3), r2
  integer :: n, i, j

  n = merge(601, 131072, bench_small())
  allocate (parts(n), acc(3, n), draw(n, 4))
  do j = 1, 4
    call fill_noise(draw(:, j), n, j)
  end do
  do i = 1, n
    parts(i) = particle_t(real(draw(i, 1), wp), real(draw(i, 2), wp), real(draw(i, 3), wp), real(draw(i, 4) / n, wp))
  end do
  potential = pot_plummer
  soft2 = 1e-3_wp
  screening = 0
  !$acc update device(potential, soft2, screening)

  !$acc data copyin(parts) copyout(acc)
  do while (bench_repeat())
    call two_body_forces(n, parts, acc)
  end do
  !$acc end data

  do i = n, 1, -(n / 100)
    want = 0
    do j = 1, n
      d = [parts(j)%x - parts(i)%x, parts(j)%y - parts(i)%y, parts(j)%z - parts(i)%z]
      r2 = soft2 + sum(d**2)
      want = want + parts(j)%mass * d / (r2 * sqrt(r2))
    end do
    call expect(real(acc(:, i), real64), want, 1e-4_real64)
  end do
  call bench_report('nbody', checksum(real(acc, real64), size(acc)))
end program
