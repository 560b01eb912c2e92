! Heat diffusion in a multi-block CFD code, here with one block: an array of derived types with allocatable
! components, an associate block, and loop bounds kept in small arrays.
module grid_blocks
  use, intrinsic :: iso_fortran_env, only: wp => real64
  implicit none
  integer, parameter :: nghost = 1

  type :: block_type
    integer :: lo(3), hi(3)
    real(wp) :: alpha
    real(wp), allocatable :: t(:, :, :), tnew(:, :, :)
  end type

  integer :: nblocks
  type(block_type), allocatable :: blocks(:)

contains

  subroutine allocate_block(blk, cells, alpha)
    type(block_type), intent(out) :: blk
    integer, intent(in) :: cells(3)
    real(wp), intent(in) :: alpha
    integer :: first(3), last(3)

    blk%lo = 1
    blk%hi = cells
    blk%alpha = alpha
    first = blk%lo - nghost
    last = blk%hi + nghost
    allocate (blk%t(first(1):last(1), first(2):last(2), first(3):last(3)))
    allocate (blk%tnew, mold=blk%t)
  end subroutine

  subroutine blocks_to_device()
    integer :: ib

    !$acc enter data copyin(blocks)
    do ib = 1, nblocks
      !$acc enter data copyin(blocks(ib)%t, blocks(ib)%tnew)
    end do
  end subroutine

  subroutine blocks_to_host()
    integer :: ib

    do ib = 1, nblocks
      !$acc exit data copyout(blocks(ib)%tnew) delete(blocks(ib)%t)
    end do
    !$acc exit data delete(blocks)
  end subroutine

  subroutine diffuse_blocks()
    integer :: lo(3), hi(3), ib, i, j, k
    real(wp) :: alpha, laplacian

    do ib = 1, nblocks
      lo = blocks(ib)%lo
      hi = blocks(ib)%hi
      alpha = blocks(ib)%alpha
      associate (t => blocks(ib)%t, tnew => blocks(ib)%tnew)
        !$acc parallel loop gang vector collapse(3) private(laplacian) present(t, tnew) async(1)
        do k = lo(3), hi(3)
          do j = lo(2), hi(2)
            do i = lo(1), hi(1)
              laplacian = t(i - 1, j, k) + t(i + 1, j, k) + t(i, j - 1, k) + t(i, j + 1, k) &
                          + t(i, j, k - 1) + t(i, j, k + 1) - 6.0_wp * t(i, j, k)
              tnew(i, j, k) = t(i, j, k) + alpha * laplacian
            end do
          end do
        end do
      end associate
    end do
    !$acc wait(1)
  end subroutine
end module

program stencil3d_bench
  use bench
  use grid_blocks
  implicit none
  integer :: nx, ny, nz

  nx = merge(38, 384, bench_small())
  ny = merge(21, 320, bench_small())
  nz = merge(13, 256, bench_small())
  nblocks = 1
  allocate (blocks(nblocks))
  call allocate_block(blocks(1), [nx, ny, nz], 0.1_wp)
  call fill_noise(blocks(1)%t, size(blocks(1)%t), 1)
  blocks(1)%tnew = blocks(1)%t

  call blocks_to_device()
  do while (bench_repeat())
    call diffuse_blocks()
  end do
  call blocks_to_host()

  associate (t => blocks(1)%t, tnew => blocks(1)%tnew, alpha => blocks(1)%alpha)
    call expect(tnew(1:nx, 1:ny, 1:nz), (1 - 6 * alpha) * t(1:nx, 1:ny, 1:nz) &
                + alpha * (t(:nx - 1, 1:ny, 1:nz) + t(2:, 1:ny, 1:nz) + t(1:nx, :ny - 1, 1:nz) + t(1:nx, 2:, 1:nz) &
                           + t(1:nx, 1:ny, :nz - 1) + t(1:nx, 1:ny, 2:)), 1e-13_wp)
    call bench_report('stencil3d', checksum(tnew, size(tnew)))
  end associate
end program
