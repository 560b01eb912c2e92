! The column solver as an old boundary-layer scheme: implicit typing, labelled loops, a statement function, leading
! dimensions, work arrays of a fixed largest size, and a launch size chosen on a K20.
subroutine vdifft(ix, im, km, delt, dkt, t1, t2)
  implicit double precision (a-h, o-z)
  parameter (kmax = 128, one = 1.d0, zero = 0.d0)
  dimension dkt(ix, *), t1(ix, *), t2(ix, *)
  dimension ee(0:kmax), ff(0:kmax)
  denom(up, dn, e) = one + up + dn * (one - e)

  if (km .gt. kmax) stop 'vdifft: increase kmax'
  kmm1 = km - 1

  !$acc parallel num_gangs(1024) vector_length(64) present(dkt(1:ix, 1:km), t1(1:ix, 1:km), t2(1:ix, 1:km))
  !$acc loop gang vector private(ee, ff, au, al, fk, tk, k)
  do 300 i = 1, im
    ee(0) = zero
    ff(0) = zero
    !$acc loop seq
    do 100 k = 1, km
      au = delt * dkt(i, k)
      al = zero
      if (k .gt. 1) al = delt * dkt(i, k - 1)
      fk = one / denom(au, al, ee(k - 1))
      ee(k) = au * fk
      ff(k) = (t1(i, k) + al * ff(k - 1)) * fk
100 continue
    tk = ff(km)
    t2(i, km) = tk
    !$acc loop seq
    do 200 kk = 1, kmm1
      k = km - kk
      tk = ff(k) + ee(k) * tk
      t2(i, k) = tk
200 continue
300 continue
  !$acc end parallel
  return
end

program tridiag_bench
  use, intrinsic :: iso_fortran_env, only: real64
  use bench
  implicit none
  real(real64), parameter :: dt = 2
  real(real64), allocatable :: kappa(:, :), t(:, :), tnew(:, :), flux_below(:), flux_above(:)
  integer :: ncol, nlev, k
  external vdifft

  ncol = merge(301, 400000, bench_small())
  nlev = merge(17, 64, bench_small())
  allocate (kappa(ncol, nlev), t(ncol, nlev), tnew(ncol, nlev), flux_below(ncol))
  call fill_noise(kappa, size(kappa), 1)
  call fill_noise(t, size(t), 2)

  !$acc data copyin(kappa, t) copyout(tnew)
  do while (bench_repeat())
    call vdifft(ncol, ncol, nlev, dt, kappa, t, tnew)
  end do
  !$acc end data

  ! The solution must satisfy the equations.
  flux_below = 0
  do k = 1, nlev
    flux_above = dt * kappa(:, k) * (tnew(:, k) - merge(tnew(:, min(k + 1, nlev)), 0.0_real64, k < nlev))
    call expect(tnew(:, k) + flux_above - flux_below, t(:, k), 1e-12_real64)
    flux_below = flux_above
  end do
  call bench_report('tridiag', checksum(tnew, size(tnew)))
end program
