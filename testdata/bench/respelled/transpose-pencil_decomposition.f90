! Transpose as a spectral solver's local x-to-y reordering: 3-D pencils in global indices, a decomposition type
! reached through associate, and a collapsed nest in the order of the output.
module pencils
  use, intrinsic :: iso_fortran_env, only: mytype => real64
  implicit none

  ! The first and last global index that this rank owns, in x, y and z.
  type :: decomp_info
    integer :: st(3), en(3)
  end type

contains

  subroutine reorder_x_to_y(src, dst, decomp, stream)
    type(decomp_info), intent(in) :: decomp
    real(mytype), contiguous, intent(in) :: src(decomp%st(1):, decomp%st(2):, decomp%st(3):)
    real(mytype), contiguous, intent(out) :: dst(decomp%st(2):, decomp%st(1):, decomp%st(3):)
    integer, optional, intent(in) :: stream
    integer :: i, j, k, queue

    queue = 1
    if (present(stream)) queue = stream

    associate (i1 => decomp%st(1), i2 => decomp%en(1), j1 => decomp%st(2), j2 => decomp%en(2), &
               k1 => decomp%st(3), k2 => decomp%en(3))
      !$acc parallel loop gang vector collapse(3) default(present) async(queue)
      do k = k1, k2
        do i = i1, i2
          do j = j1, j2
            dst(j, i, k) = src(i, j, k)
          end do
        end do
      end do
      !$acc end parallel loop
    end associate

    if (.not. present(stream)) then
      !$acc wait(queue)
    end if
  end subroutine
end module

program transpose_bench
  use bench
  use pencils
  implicit none
  type(decomp_info) :: decomp
  real(mytype), allocatable :: ux(:, :, :), uy(:, :, :)
  integer :: m, n

  m = merge(101, 8000, bench_small())
  n = merge(67, 4000, bench_small())
  decomp = decomp_info(st=[1, 1, 1], en=[m, n, 1])
  allocate (ux(m, n, 1), uy(n, m, 1))
  call fill_noise(ux, size(ux), 1)

  !$acc data copyin(decomp, ux) copyout(uy)
  do while (bench_repeat())
    call reorder_x_to_y(ux, uy, decomp)
  end do
  !$acc end data

  call expect(uy(:, :, 1), transpose(ux(:, :, 1)), 0.0_mytype)
  call bench_report('transpose', checksum(uy, size(uy)))
end program
