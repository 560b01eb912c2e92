! Named constants of every sort are folded to the values that the host compiler gives them.
module measures
  use iso_fortran_env, only: real64, int16
  use iso_c_binding
  implicit none
  private
  public :: wp, pi, weights, stencil, primes, red, blue, origin, unit_root, title, total, point, corners, mask
  integer, parameter :: wp = selected_real_kind(12, 200), small = selected_int_kind(3), order = 2**3/3 + kind(1_int16)
  real(wp), parameter :: pi = 4*atan(1.0_wp)
  real(real64), parameter :: weights(-1:1) = [5, 8, 5]/18.0_c_double*sqrt(0.6d0)
  integer :: i
  integer(small), parameter :: stencil(2, order) = reshape([(int(i*i, small), i=1, 2*order)], shape(stencil))
  integer, parameter :: primes(*) = [2, 3, 5, 7, 11], total = sum(primes(2:)) + size(stencil) + maxval(primes)
  integer, parameter :: mask = ior(int(z'f0'), ishft(1, 2))
  complex(wp), parameter :: unit_root = exp((0, 1)*pi/3)
  character(*), parameter :: title = 'ab'//"c"
  enum, bind(c)
    enumerator :: red = 4, green, blue
  end enum
  type :: point
    real :: x = 1.5, y(2) = [2, 3]
  end type
  type(point), parameter :: origin = point(y=[7, 8]), corners(2) = [point(), point(4, 5)]
  real, parameter, public :: large = huge(large), one = real(z'3f800000')
  real(wp), parameter, public :: least = minval([weights, 2*weights], mask=[weights, weights] > 0.3)
  ! The host passes what accx does not fold.
  integer, parameter, public :: peak = maxloc(primes, 1)
  integer, parameter :: wide = selected_real_kind(18)
  real(wp), parameter, public :: third = real(1/3.0_wide, wp)
end module

module renamed
  use measures, kind_of_real => wp, w => weights
end module

program constants
  use renamed
  implicit none
  real(kind_of_real) :: r(12, 5, 2)
  integer :: pass, i
  type(point) :: p

  do pass = 1, 2
    !$acc parallel loop if(pass == 2) copy(r) private(p)
    do i = 1, 5
      p = corners(1 + mod(i, 2))
      r(1:4, i, pass) = [pi*i, w(mod(i, 3) - 1), sum(w), aimag(unit_root**i)]
      r(5:9, i, pass) = [stencil(2, min(i, 4)) + primes(i), total, red*blue, mask, ichar(title(mod(i, 3) + 1:mod(i, 3) + 1))]
      r(10:12, i, pass) = [origin%x + origin%y(1 + mod(i, 2)), p%x*p%y(2) + peak, &
                           0.1*i*one + large/huge(1.0)]
      r(1, i, pass) = r(1, i, pass) + third + least
    end do
  end do
  if (any(abs(r(:, :, 1) - r(:, :, 2)) > 1d-14)) error stop 'a constant differs'
  print '(a)', 'PASS'
end program
