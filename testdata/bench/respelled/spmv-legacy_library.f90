! The CSR product as a Fortran 77 sparse library writes it: an external routine, implicit typing, assumed-size
! arrays, labelled loops, and vectors that are slices of one work array.
subroutine amux(n, x, y, a, ja, ia)
  implicit double precision (a-h, o-z)
  dimension x(*), y(*), a(*), ja(*), ia(*)

  nnz = ia(n + 1) - 1
  !$acc kernels present(x(1:n), y(1:n), a(1:nnz), ja(1:nnz), ia(1:n + 1))
  !$acc loop independent gang worker(4)
  do 100 i = 1, n
    k1 = ia(i)
    k2 = ia(i + 1) - 1
    t = 0.0d0
    !$acc loop independent vector(32) reduction(+:t)
    do 99 k = k1, k2
      jcol = ja(k)
      t = t + a(k) * x(jcol)
99  continue
    y(i) = t
100 continue
  !$acc end kernels
  return
end

! The pattern of a 27-point stencil on an m*m*m grid, numbered from 1.
subroutine gen27(m, ja, ia, nnz)
  dimension ja(*), ia(*)

  nnz = 0
  do 20 irow = 0, m**3 - 1
    ia(irow + 1) = nnz + 1
    do 10 is = 0, 26
      i = mod(irow, m) + mod(is, 3) - 1
      j = mod(irow / m, m) + mod(is / 3, 3) - 1
      k = irow / m / m + is / 9 - 1
      if (min(i, j, k) .lt. 0 .or. max(i, j, k) .ge. m) goto 10
      nnz = nnz + 1
      ja(nnz) = (k * m + j) * m + i + 1
10  continue
20 continue
  ia(m**3 + 1) = nnz + 1
  return
end

program spmv_bench
  use bench
  implicit double precision (a-h, o-z)
  allocatable :: a(:), w(:), ja(:), ia(:)

  m = merge(11, 120, bench_small())
  n = m**3
  lx = 1
  ly = lx + n
  allocate (ia(n + 1), ja(27 * n), a(27 * n), w(2 * n))
  call gen27(m, ja, ia, nnz)
  call fill_noise(a, nnz, 1)
  call fill_noise(w(lx), n, 2)
  w(ly:) = 0.0d0

  !$acc data copyin(ia, ja(1:nnz), a(1:nnz)) copy(w)
  do while (bench_repeat())
    call amux(n, w(lx), w(ly), a, ja, ia)
  end do
  !$acc end data

  do 40 i = 1, n
    want = 0.0d0
    do 30 k = ia(i), ia(i + 1) - 1
      want = want + a(k) * w(lx + ja(k) - 1)
30  continue
    call expect(w(ly + i - 1), want, 1.0d-13)
40 continue
  call bench_report('spmv', checksum(w(ly), n))
end
