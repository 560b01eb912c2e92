! The step and residual as a climate component writes them: fields in an array of derived types, short names from
! associate, subdomain bounds that start at a global index, and row sections in a kernels region.
module field_registry
  implicit none
  integer, parameter :: r8 = selected_real_kind(12)
  integer, parameter :: id_state = 1, id_tend = 2, id_prov = 3, id_resid = 4, nfields = 4

  type :: bounds_type
    integer :: isd, ied, jsd, jed ! data domain
    integer :: isc, iec, jsc, jec ! compute domain
  end type

  type :: field_type
    real(r8), allocatable :: val(:, :)
  end type

contains

  subroutine provisional_step(bounds, fields, dtime, rnorm)
    type(bounds_type), intent(in) :: bounds
    type(field_type), intent(inout) :: fields(:)
    real(r8), intent(in) :: dtime
    real(r8), intent(out) :: rnorm
    integer :: is, ie, js, je, j

    is = bounds%isc; ie = bounds%iec
    js = bounds%jsc; je = bounds%jec

    associate (state => fields(id_state)%val, &
               tend => fields(id_tend)%val, &
               prov => fields(id_prov)%val, &
               resid => fields(id_resid)%val)

      !$acc kernels present(state, tend, prov, resid) copyout(rnorm)
      prov(:, :) = state(:, :) + dtime * tend(:, :)
      do j = js, je
        resid(is:ie, j) = prov(is - 1:ie - 1, j) + prov(is + 1:ie + 1, j) + prov(is:ie, j - 1) + prov(is:ie, j + 1) &
                          - 4._r8 * prov(is:ie, j)
      end do
      rnorm = sum(resid(is:ie, js:je) * resid(is:ie, js:je))
      !$acc end kernels

    end associate
  end subroutine
end module

program kernels_bench
  use bench
  use field_registry
  implicit none
  type(bounds_type) :: b
  type(field_type), allocatable :: fields(:)
  real(r8) :: dt, norm
  integer :: nx, ny, f

  nx = merge(70, 4096, bench_small())
  ny = merge(45, 2048, bench_small())
  b = bounds_type(isd=0, ied=nx - 1, jsd=ny - 2, jed=2 * ny - 3, isc=1, iec=nx - 2, jsc=ny - 1, jec=2 * ny - 4)
  allocate (fields(nfields))
  do f = 1, nfields
    allocate (fields(f)%val(b%isd:b%ied, b%jsd:b%jed), source=0._r8)
  end do
  call fill_noise(fields(id_state)%val, nx * ny, 1)
  call fill_noise(fields(id_tend)%val, nx * ny, 2)
  dt = 0.5_r8

  !$acc enter data copyin(fields)
  do f = 1, nfields
    !$acc enter data copyin(fields(f)%val)
  end do
  do while (bench_repeat())
    call provisional_step(b, fields, dt, norm)
  end do
  do f = 1, nfields
    !$acc exit data copyout(fields(f)%val)
  end do
  !$acc exit data delete(fields)

  call verify_step(fields(id_state)%val, fields(id_tend)%val, fields(id_prov)%val, fields(id_resid)%val)
  call bench_report('kernels', norm + checksum(fields(id_resid)%val, nx * ny))

contains

  subroutine verify_step(u, v, w, r)
    real(r8), intent(in) :: u(:, :), v(:, :), w(:, :), r(:, :)

    call expect(w, u + dt * v, 1e-14_r8)
    call expect(r(2:nx - 1, 2:ny - 1), w(:nx - 2, 2:ny - 1) + w(3:, 2:ny - 1) + w(2:nx - 1, :ny - 2) + w(2:nx - 1, 3:) &
                - 4 * w(2:nx - 1, 2:ny - 1), 1e-13_r8)
    call expect(norm, sum(r**2), 1e-10_r8)
  end subroutine
end program
