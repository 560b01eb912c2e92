! Triad as an object-oriented flow solver's stage update: a field class with a pointer component and type-bound
! procedures, and a do concurrent loop in a kernels region.
module field_class
  use, intrinsic :: iso_fortran_env, only: int64, rp => real64
  implicit none
  private
  public :: field_t, rp

  type :: field_t
    character(16) :: name = ''
    integer(int64) :: ndof = 0
    real(rp), pointer, contiguous :: x(:) => null()
  contains
    procedure :: init => field_init
    procedure :: to_device => field_to_device
    procedure :: to_host => field_to_host
    procedure :: add_scaled => field_add_scaled
    procedure :: free => field_free
  end type

contains

  subroutine field_init(this, name, ndof)
    class(field_t), intent(inout) :: this
    character(*), intent(in) :: name
    integer, intent(in) :: ndof
    real(rp), pointer, contiguous :: x(:)

    allocate (x(ndof))
    !$acc enter data create(x)
    this%name = name
    this%ndof = ndof
    this%x => x
  end subroutine

  subroutine field_to_device(this)
    class(field_t), intent(in) :: this
    real(rp), pointer, contiguous :: x(:)

    x => this%x
    !$acc update device(x)
  end subroutine

  subroutine field_to_host(this)
    class(field_t), intent(inout) :: this
    real(rp), pointer, contiguous :: x(:)

    x => this%x
    !$acc update self(x)
  end subroutine

  ! this = base + factor * rate
  subroutine field_add_scaled(this, base, factor, rate)
    class(field_t), intent(inout) :: this
    type(field_t), intent(in) :: base, rate
    real(rp), intent(in) :: factor
    real(rp), pointer, contiguous :: q(:), q0(:), dqdt(:)
    integer(int64) :: i, ndof

    if (base%ndof /= this%ndof .or. rate%ndof /= this%ndof) error stop 'add_scaled: the fields differ in size'
    ndof = this%ndof
    q => this%x
    q0 => base%x
    dqdt => rate%x

    !$acc kernels present(q, q0, dqdt)
    do concurrent (i = 1:ndof)
      q(i) = q0(i) + factor * dqdt(i)
    end do
    !$acc end kernels
  end subroutine

  subroutine field_free(this)
    class(field_t), intent(inout) :: this
    real(rp), pointer, contiguous :: x(:)

    x => this%x
    !$acc exit data delete(x)
    deallocate (this%x)
    this%ndof = 0
  end subroutine
end module

program triad_bench
  use bench
  use field_class
  implicit none
  real(rp), parameter :: s = 3
  type(field_t) :: a, b, c
  integer :: n

  n = merge(10007, 32000000, bench_small())
  call a%init('stage', n)
  call b%init('state', n)
  call c%init('tendency', n)
  call fill_noise(b%x, n, 1)
  call fill_noise(c%x, n, 2)
  call b%to_device()
  call c%to_device()

  do while (bench_repeat())
    call a%add_scaled(b, s, c)
  end do
  call a%to_host()

  call expect(a%x, b%x + s * c%x, 1e-14_rp)
  call bench_report('triad', checksum(a%x, n))
  call a%free()
  call b%free()
  call c%free()
end program
