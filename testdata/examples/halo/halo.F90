! Diffusion on a periodic grid whose columns are split among MPI ranks, each with its own device. The halo travels while
! the interior is computed. With -DDEVICE_MPI the device's buffers go straight to a CUDA-aware MPI.
!
!   accx mpif90 -O2 halo.F90 -o halo && mpirun -n 2 ./halo
program halo
  use, intrinsic :: iso_fortran_env, only: real64
  use mpi
  use openacc
  implicit none
  integer, parameter :: rows = 64, columns = 48, steps = 20, interior = 1, edges = 2
  real(real64), parameter :: rate = 0.25_real64, pi = acos(-1.0_real64)
  real(real64) :: u(rows, 0:columns + 1), next(rows, columns), wavenumber, decay, error
  integer :: rank, ranks, left, right, step, i, j, status

  call mpi_init(status)
  call mpi_comm_rank(mpi_comm_world, rank, status)
  call mpi_comm_size(mpi_comm_world, ranks, status)
  left = modulo(rank - 1, ranks)
  right = modulo(rank + 1, ranks)
  call choose_device()

  wavenumber = 2 * pi / (columns * ranks)
  u = 0
  do j = 1, columns
    u(:, j) = wave(j)
  end do

  !$acc data copy(u) create(next)
  do step = 1, steps
    call diffuse(2, columns - 1, interior)
    call exchange()
    call diffuse(1, 1, edges)
    call diffuse(columns, columns, edges)

    !$acc parallel loop collapse(2) wait(interior, edges)
    do j = 1, columns
      do i = 1, rows
        u(i, j) = next(i, j)
      end do
    end do
  end do
  !$acc end data

  ! Each step scales a sine wave by the same factor.
  decay = (1 - 2 * rate * (1 - cos(wavenumber)))**steps
  error = 0
  do j = 1, columns
    error = error + sum(abs(u(:, j) - decay * wave(j)))
  end do
  call mpi_allreduce(mpi_in_place, error, 1, mpi_double_precision, mpi_sum, mpi_comm_world, status)
  call mpi_finalize(status)
  if (.not. error < 1e-9_real64) error stop 'the wave has the wrong shape'
  if (rank == 0) print '(a)', 'PASS'

contains

  ! The ranks on one node take its devices in turn.
  subroutine choose_device()
    integer :: node, rank_on_node
    call mpi_comm_split_type(mpi_comm_world, mpi_comm_type_shared, 0, mpi_info_null, node, status)
    call mpi_comm_rank(node, rank_on_node, status)
    call mpi_comm_free(node, status)
    call acc_set_device_num(mod(rank_on_node, max(acc_get_num_devices(acc_device_nvidia), 1)), acc_device_nvidia)
  end subroutine

  real(real64) function wave(column)
    integer, intent(in) :: column
    wave = sin(wavenumber * (rank * columns + column))
  end function

  subroutine diffuse(first, last, queue)
    integer, intent(in) :: first, last, queue
    integer :: i, j
    !$acc parallel loop collapse(2) present(u, next) async(queue)
    do j = first, last
      do i = 1, rows
        next(i, j) = u(i, j) + rate * (u(i, j - 1) - 2 * u(i, j) + u(i, j + 1))
      end do
    end do
  end subroutine

  subroutine exchange()
#ifdef DEVICE_MPI
    !$acc host_data use_device(u)
    call swap_edges(u)
    !$acc end host_data
#else
    !$acc update self(u(:, 1), u(:, columns)) async(edges)
    !$acc wait(edges)
    call swap_edges(u)
    !$acc update device(u(:, 0), u(:, columns + 1)) async(edges)
#endif
  end subroutine

  subroutine swap_edges(field)
    real(real64), intent(inout) :: field(rows, 0:columns + 1)
    call mpi_sendrecv(field(1, 1), rows, mpi_double_precision, left, 0, &
                      field(1, columns + 1), rows, mpi_double_precision, right, 0, &
                      mpi_comm_world, mpi_status_ignore, status)
    call mpi_sendrecv(field(1, columns), rows, mpi_double_precision, right, 1, &
                      field(1, 0), rows, mpi_double_precision, left, 1, &
                      mpi_comm_world, mpi_status_ignore, status)
  end subroutine
end program
