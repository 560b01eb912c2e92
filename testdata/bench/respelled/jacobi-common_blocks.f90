! Jacobi sweeps ported from Fortran 77: implicit typing, sizes and controls in common blocks, a statement function,
! labelled loops and external subroutines.
program jacobi_bench
  use bench
  implicit double precision (a-h, o-z)
  common /mesh/ nx, ny, nxp1, nyp1
  common /solver/ tol, difmax, maxit, iter
  double precision, allocatable :: u(:, :), w(:, :), guess(:, :), want(:, :), inner(:, :)

  nx = merge(70, 4096, bench_small())
  ny = merge(45, 4096, bench_small())
  nxp1 = nx + 1
  nyp1 = ny + 1
  tol = 1.0d-6
  maxit = 10
  allocate (u(0:nxp1, 0:nyp1), w(0:nxp1, 0:nyp1), guess(0:nxp1, 0:nyp1))
  call fill_noise(guess, size(guess), 1)
  w = guess

  !$acc data copyin(guess, w) copyout(u)
  do while (bench_repeat())
    call fcopy(guess, u)
    call bench_restart_lap()
    call solve(u, w)
  end do
  !$acc end data

  want = guess
  do k = 1, maxit
    inner = 0.25d0 * (want(0:nx - 1, 1:ny) + want(2:nxp1, 1:ny) + want(1:nx, 0:ny - 1) + want(1:nx, 2:nyp1))
    if (k == maxit) difref = maxval(abs(inner - want(1:nx, 1:ny)))
    want(1:nx, 1:ny) = inner
  end do
  call expect(u, want, 1.0d-13)
  call expect(difmax, difref, 1.0d-13)
  call bench_report('jacobi', difmax * checksum(u, size(u)))
end program

! Relaxes u. The work array w must hold the same boundary values.
subroutine solve(u, w)
  implicit double precision (a-h, o-z)
  common /solver/ tol, difmax, maxit, iter
  dimension u(*), w(*)

  iter = 0
10 iter = iter + 1
  if (mod(iter, 2) .eq. 1) then
    call relax(u, w)
  else
    call relax(w, u)
  end if
  if (difmax .ge. tol .and. iter .lt. maxit) go to 10
  if (mod(iter, 2) .eq. 1) call fcopy(w, u)
  return
end

subroutine relax(uold, unew)
  implicit double precision (a-h, o-z)
  parameter (fourth = 0.25d0)
  common /mesh/ nx, ny, nxp1, nyp1
  common /solver/ tol, difmax, maxit, iter
  dimension uold(0:nxp1, 0:nyp1), unew(0:nxp1, 0:nyp1)
  avg(uw, ue, us, un) = fourth * (uw + ue + us + un)

  dmax = 0.0d0
  !$acc parallel present(uold, unew) reduction(max:dmax)
  !$acc loop gang reduction(max:dmax)
  do 20 j = 1, ny
    jm1 = j - 1
    jp1 = j + 1
    !$acc loop vector reduction(max:dmax) private(unext, dif)
    do 10 i = 1, nx
      unext = avg(uold(i - 1, j), uold(i + 1, j), uold(i, jm1), uold(i, jp1))
      dif = dabs(unext - uold(i, j))
      if (dif .gt. dmax) dmax = dif
      unew(i, j) = unext
10  continue
20 continue
  !$acc end parallel
  difmax = dmax
  return
end

subroutine fcopy(src, dst)
  implicit double precision (a-h, o-z)
  common /mesh/ nx, ny, nxp1, nyp1
  dimension src(0:nxp1, 0:nyp1), dst(0:nxp1, 0:nyp1)

  !$acc parallel loop collapse(2) present(src, dst)
  do 20 j = 0, nyp1
    do 10 i = 0, nxp1
      dst(i, j) = src(i, j)
10  continue
20 continue
  return
end
