! The column solve as a boundary-layer scheme writes it: fields in a deep-copied state type, diagonals assembled in
! private arrays of a fixed maximum size, and a general tridiagonal solver as a seq routine.
module pbl_diffusion
  use, intrinsic :: iso_fortran_env, only: kind_phys => real64
  implicit none
  integer, parameter :: max_levels = 72

  type :: physics_state
    integer :: ncol, nlev
    real(kind_phys), allocatable :: exch_h(:, :) ! couples each level to the one above
    real(kind_phys), allocatable :: theta(:, :), theta_new(:, :)
  end type

contains

  ! Overwrites rhs with the solution, and upper with the elimination factors.
  pure subroutine tridiag_solve(kts, kte, lower, diag, upper, rhs)
    !$acc routine seq
    integer, intent(in) :: kts, kte
    real(kind_phys), intent(in) :: lower(kts:kte), diag(kts:kte)
    real(kind_phys), intent(inout) :: upper(kts:kte), rhs(kts:kte)
    real(kind_phys) :: fk
    integer :: k

    fk = 1.0_kind_phys / diag(kts)
    upper(kts) = fk * upper(kts)
    rhs(kts) = fk * rhs(kts)
    do k = kts + 1, kte
      fk = 1.0_kind_phys / (diag(k) - lower(k) * upper(k - 1))
      upper(k) = fk * upper(k)
      rhs(k) = fk * (rhs(k) - lower(k) * rhs(k - 1))
    end do
    do k = kte - 1, kts, -1
      rhs(k) = rhs(k) - upper(k) * rhs(k + 1)
    end do
  end subroutine

  subroutine pbl_run(state, delt, its, ite, kts, kte)
    type(physics_state), intent(inout) :: state
    real(kind_phys), intent(in) :: delt
    integer, intent(in) :: its, ite, kts, kte
    real(kind_phys), dimension(max_levels) :: al, ad, au, f1
    integer :: i, k

    if (kts /= 1 .or. kte > max_levels) error stop 'pbl_run: levels must lie in 1..max_levels'

    !$acc parallel loop gang vector private(al, ad, au, f1) present(state)
    do i = its, ite
      al(kts) = 0.0_kind_phys
      !$acc loop seq
      do k = kts, kte
        au(k) = -delt * state%exch_h(i, k)
        if (k > kts) al(k) = au(k - 1)
        ad(k) = 1.0_kind_phys - au(k) - al(k)
        f1(k) = state%theta(i, k)
      end do
      call tridiag_solve(kts, kte, al, ad, au, f1)
      state%theta_new(i, kts:kte) = f1(kts:kte)
    end do
  end subroutine
end module

program tridiag_bench
  use bench
  use pbl_diffusion
  implicit none
  real(kind_phys), parameter :: dt = 2
  type(physics_state) :: state
  real(kind_phys), allocatable :: flux_below(:), flux_above(:)
  integer :: ncol, nlev, k

  ncol = merge(301, 400000, bench_small())
  nlev = merge(17, 64, bench_small())
  state%ncol = ncol
  state%nlev = nlev
  allocate (state%exch_h(ncol, nlev), state%theta(ncol, nlev), state%theta_new(ncol, nlev), flux_below(ncol))
  call fill_noise(state%exch_h, ncol * nlev, 1)
  call fill_noise(state%theta, ncol * nlev, 2)

  !$acc enter data copyin(state)
  !$acc enter data copyin(state%exch_h, state%theta) create(state%theta_new)
  do while (bench_repeat())
    call pbl_run(state, dt, 1, state%ncol, 1, state%nlev)
  end do
  !$acc exit data copyout(state%theta_new) delete(state%exch_h, state%theta)
  !$acc exit data delete(state)

  ! The solution must satisfy the equations.
  associate (kappa => state%exch_h, t => state%theta, tnew => state%theta_new)
    flux_below = 0
    do k = 1, nlev
      flux_above = dt * kappa(:, k) * (tnew(:, k) - merge(tnew(:, min(k + 1, nlev)), 0.0_kind_phys, k < nlev))
      call expect(tnew(:, k) + flux_above - flux_below, t(:, k), 1e-12_kind_phys)
      flux_below = flux_above
    end do
    call bench_report('tridiag', checksum(tnew, size(tnew)))
  end associate
end program
