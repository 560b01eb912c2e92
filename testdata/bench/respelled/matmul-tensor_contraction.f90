! The matrix product as a coupled-cluster code's ladder term: four-index tiles cut from flat buffers, with a pair of
! orbital indices for each matrix index and 64-bit integers throughout.
module ccsd_kernels
  use, intrinsic :: iso_fortran_env, only: int64, real32
  implicit none
  integer, parameter :: ik = int64, sp = real32

contains

  ! r2(h1, h2, p3, p4) = factor * sum over p5 and p6 of t2(h1, h2, p5, p6) * v2(p5, p6, p3, p4)
  subroutine ccsd_t2_ladder(h1d, h2d, p3d, p4d, p5d, p6d, factor, r2, t2, v2)
    integer(ik), intent(in) :: h1d, h2d, p3d, p4d, p5d, p6d
    real(sp), intent(in) :: factor, t2(h1d, h2d, p5d, p6d), v2(p5d, p6d, p3d, p4d)
    real(sp), intent(out) :: r2(h1d, h2d, p3d, p4d)
    integer(ik) :: h1, h2, p3, p4, p5, p6
    real(sp) :: tmp

    !$acc parallel loop gang vector collapse(4) private(tmp) present(r2, t2, v2)
    do p4 = 1, p4d
      do p3 = 1, p3d
        do h2 = 1, h2d
          do h1 = 1, h1d
            tmp = 0.0_sp
            !$acc loop seq
            do p6 = 1, p6d
              !$acc loop seq
              do p5 = 1, p5d
                tmp = tmp + t2(h1, h2, p5, p6) * v2(p5, p6, p3, p4)
              end do
            end do
            r2(h1, h2, p3, p4) = factor * tmp
          end do
        end do
      end do
    end do
    !$acc end parallel loop
  end subroutine
end module

program matmul_bench
  use, intrinsic :: iso_fortran_env, only: real64
  use bench
  use ccsd_kernels
  implicit none
  real(sp), allocatable :: a(:), b(:), c(:)
  real(real64), allocatable :: wide(:)
  real(real64) :: want
  integer(ik) :: tile
  integer :: n, p, k

  tile = merge(16, 64, bench_small())
  n = int(tile**2)
  allocate (a(n * n), b(n * n), c(n * n), wide(n * n))
  call fill_noise(wide, n * n, 1)
  a = real(wide, sp)
  call fill_noise(wide, n * n, 2)
  b = real(wide, sp)

  !$acc data copyin(a, b) copyout(c)
  do while (bench_repeat())
    call ccsd_t2_ladder(tile, tile, tile, tile, tile, tile, 1.0_sp, c, b, a)
  end do
  !$acc end data

  wide = c
  do p = 0, n * n - 1, 2 * n + 7
    want = 0
    do k = 0, n - 1
      want = want + real(a(p / n * n + k + 1), real64) * b(k * n + mod(p, n) + 1)
    end do
    call expect(wide(p + 1), want, 2e-5_real64)
  end do
  call bench_report('matmul', checksum(wide, n * n))
end program
