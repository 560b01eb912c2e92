! Matrix product as a quantum chemistry code's tensor contraction: operands carved from one work array by offsets,
! 64-bit integers throughout, and a kernels region that accumulates straight into the result.
module core_memory
  use, intrinsic :: iso_fortran_env, only: ik => int64, sp => real32, dp => real64
  implicit none
  real(sp), allocatable :: core(:)
  integer(ik) :: next_free = 1

contains

  ! Reserves `words` elements of core and returns the index of the first.
  subroutine push_core(words, offset)
    integer(ik), intent(in) :: words
    integer(ik), intent(out) :: offset

    offset = next_free
    next_free = next_free + words
    if (next_free - 1 > size(core, kind=ik)) error stop 'push_core: out of memory'
  end subroutine
end module

! r(p, h) = sum over q of v(p, q) t(q, h)
subroutine contract_ph(npd, nqd, nhd, t, v, r)
  use core_memory, only: ik, sp
  implicit none
  integer(ik), intent(in) :: npd, nqd, nhd
  real(sp), intent(in) :: t(nqd, nhd), v(npd, nqd)
  real(sp), intent(out) :: r(npd, nhd)
  integer(ik) :: p, q, h

  !$acc kernels present(t, v, r)
  !$acc loop independent gang
  do h = 1, nhd
    !$acc loop independent vector(128)
    do p = 1, npd
      r(p, h) = 0.0_sp
      !$acc loop seq
      do q = 1, nqd
        r(p, h) = r(p, h) + t(q, h) * v(p, q)
      end do
    end do
  end do
  !$acc end kernels
end subroutine

program matmul_bench
  use bench
  use core_memory
  implicit none
  external :: contract_ph
  real(dp), allocatable :: buffer(:)
  real(dp) :: want
  integer(ik) :: n, n2, k_t, k_v, k_r, ph, q

  n = merge(256, 4096, bench_small())
  n2 = n * n
  allocate (core(3 * n2), buffer(n2))
  call push_core(n2, k_t)
  call push_core(n2, k_v)
  call push_core(n2, k_r)
  call fill_noise(buffer, int(n2), 1)
  core(k_t:k_t + n2 - 1) = real(buffer, sp)
  call fill_noise(buffer, int(n2), 2)
  core(k_v:k_v + n2 - 1) = real(buffer, sp)

  !$acc data create(core)
  !$acc update device(core(k_t:k_t + n2 - 1))
  !$acc update device(core(k_v:k_v + n2 - 1))
  do while (bench_repeat())
    call contract_ph(n, n, n, core(k_t), core(k_v), core(k_r))
  end do
  !$acc update host(core(k_r:k_r + n2 - 1))
  !$acc end data

  buffer = core(k_r:k_r + n2 - 1)
  do ph = 0, n2 - 1, 2 * n + 7
    want = 0
    do q = 0, n - 1
      want = want + real(core(k_t + ph / n * n + q), dp) * core(k_v + q * n + mod(ph, n))
    end do
    call expect(buffer(ph + 1), want, 2e-5_dp)
  end do
  call bench_report('matmul', checksum(buffer, int(n2)))
end program
