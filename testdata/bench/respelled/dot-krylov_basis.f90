! The dot product as GMRES takes it: two columns of a basis held in a derived type, summed into a scalar that lives on
! the device and is fetched on the solver's queue.
module krylov
  implicit none
  integer, parameter :: rp = selected_real_kind(15), i8 = selected_int_kind(18)

  type :: gmres_t
    integer(i8) :: ndof = 0
    integer :: queue = 1
    real(rp), allocatable :: v(:, :)
  end type

  real(rp) :: local_sum
  !$acc declare create(local_sum)

contains

  function project(ksp, j, k) result(h)
    type(gmres_t), intent(in) :: ksp
    integer, intent(in) :: j, k
    real(rp) :: h
    integer(i8) :: l

    !$acc serial present(local_sum) async(ksp%queue)
    local_sum = 0.0_rp
    !$acc end serial

    !$acc parallel loop gang vector vector_length(256) reduction(+:local_sum) present(ksp) async(ksp%queue)
    do l = 1, ksp%ndof
      local_sum = local_sum + ksp%v(l, j) * ksp%v(l, k)
    end do

    !$acc update self(local_sum) async(ksp%queue)
    !$acc wait(ksp%queue)
    h = local_sum
  end function
end module

program dot_bench
  use bench
  use krylov
  implicit none
  type(gmres_t) :: ksp
  real(rp) :: got
  integer :: n

  n = merge(10007, 40000000, bench_small())
  ksp%ndof = n
  allocate (ksp%v(n, 0:1))
  call fill_noise(ksp%v(:, 0), n, 1)
  call fill_noise(ksp%v(:, 1), n, 2)

  !$acc enter data copyin(ksp)
  !$acc enter data copyin(ksp%v)
  do while (bench_repeat())
    got = project(ksp, 0, 1)
  end do
  !$acc exit data delete(ksp%v)
  !$acc exit data delete(ksp)

  call expect(got, dot_product(ksp%v(:, 0), ksp%v(:, 1)), 1e-10_rp)
  call bench_report('dot', got)
end program
