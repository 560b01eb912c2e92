! All-pairs gravity as a molecular dynamics code writes it: packed coordinates in a module, private three-vectors with
! array syntax and dot_product, a `cycle` for the self term, and an option for periodic images.
module particles
  implicit none
  integer, parameter :: sp = kind(1.0), dp = kind(1.0d0)
  integer :: natom
  logical :: periodic = .false.
  real(sp) :: box(3) = 1.0_sp, softening = 1.0e-3_sp
  real(sp), allocatable :: xyzm(:, :) ! position and mass
  real(sp), allocatable :: accel(:, :)
end module

module pair_forces
  implicit none

contains

  subroutine accelerate()
    use particles, only: sp, natom, periodic, box, softening, xyzm, accel
    real(sp) :: ri(3), rij(3), ai(3), r2, rinv
    integer :: iatom, jatom

    !$acc parallel loop gang vector private(ri, rij, ai) present(xyzm, accel, box)
    i_atoms: do iatom = 1, natom
      ri(:) = xyzm(1:3, iatom)
      ai(:) = 0.0_sp
      !$acc loop seq
      j_atoms: do jatom = 1, natom
        if (jatom == iatom) cycle j_atoms
        rij(:) = xyzm(1:3, jatom) - ri(:)
        if (periodic) rij(:) = rij(:) - box(:) * anint(rij(:) / box(:))
        r2 = dot_product(rij, rij) + softening
        rinv = 1.0_sp / sqrt(r2)
        ai(:) = ai(:) + xyzm(4, jatom) * rinv**3 * rij(:)
      end do j_atoms
      accel(:, iatom) = ai(:)
    end do i_atoms
  end subroutine
end module

program nbody_bench
  use bench
  use particles
  use pair_forces
  implicit none
  real(dp), allocatable :: random(:)
  real(dp) :: d(3), want(3), r2
  integer :: i, j, c

  natom = merge(601, 131072, bench_small())
  allocate (xyzm(4, natom), accel(3, natom), random(natom))
  do c = 1, 4
    call fill_noise(random, natom, c)
    if (c == 4) random = random / natom
    xyzm(c, :) = real(random, sp)
  end do

  !$acc data copyin(xyzm, box) copyout(accel)
  do while (bench_repeat())
    call accelerate()
  end do
  !$acc end data

  do i = natom, 1, -(natom / 100)
    want = 0
    do j = 1, natom
      d = xyzm(1:3, j) - xyzm(1:3, i)
      r2 = softening + sum(d**2)
      want = want + xyzm(4, j) * d / (r2 * sqrt(r2))
    end do
    call expect(real(accel(:, i), dp), want, 1e-4_dp)
  end do
  call bench_report('nbody', checksum(real(accel, dp), size(accel)))
end program
