! Elemental, bit and character intrinsics and mixed-mode arithmetic give what the host gives.
program scalar_intrinsics
  use, intrinsic :: ieee_arithmetic
  implicit none
  integer, parameter :: n = 19
  real(8) :: reals(60, n, 2)
  integer(8) :: integers(60, n, 2)
  character(5) :: words(n), seen(n, 2)
  character(4) :: mode
  integer :: pass, i, k
  integer(2) :: short
  real(8) :: x
  real :: s
  complex(8) :: z

  reals = 0
  integers = 0
  mode = 'up'
  words = [(achar(96 + i)//'bc', i=1, n)]
  do pass = 1, 2
    !$acc parallel loop if(pass == 2) copy(reals, integers, seen) private(k, short, x, s, z)
    do i = 1, n
      x = (i - 10)/11d0 + 0.01d0
      s = real(x)
      k = 37*i - 300
      short = int(k, 2)
      z = cmplx(x, 1 - x, 8)
      reals(1:8, i, pass) = [sqrt(abs(x)), exp(x), log(2 + x), log10(2 + x), sin(x), dcos(x), tan(x), asin(x)]
      reals(9:16, i, pass) = [acos(x), atan(x), atan2(x, -2d0), sinh(x), cosh(x), tanh(x), asinh(x), acosh(2 + x)]
      reals(17:23, i, pass) = [atanh(x), erf(x), erfc(x), erfc_scaled(x), gamma(2 + x), log_gamma(3 + x), hypot(x, 2d0)]
      reals(24:27, i, pass) = [bessel_j0(x), bessel_j1(x), bessel_jn(3, x), bessel_y0(2 + x)]
      reals(28:34, i, pass) = [aint(9*x), anint(9*x), mod(9*x, 2d0), modulo(9*x, -2d0), sign(3d0, x), dim(x, 0.2d0), &
                               max(x, 0d0, -x/2)]
      reals(35:40, i, pass) = [fraction(x), scale(x, 3), set_exponent(x, 2), rrspacing(x)/1d15, spacing(x)*1d17, &
                               (nearest(x, -1d0) - x)*1d17]
      reals(41:46, i, pass) = [real(z), aimag(conjg(z)*z**2), abs(z), real(sqrt(z) + exp(z)), aimag(z/(2, 1)), z%im]
      reals(47:54, i, pass) = [dprod(s, s), dble(s*0.1), k/7*x, x**k/(1 + abs(x**k)), 2**x, -x**2, 2d0**3**2, &
                               dble(amin1(s, 0.5) + float(k))]
      reals(55:57, i, pass) = [huge(x)*tiny(x), dble(epsilon(s)), merge(x, 1d0, ieee_is_finite(x))]
      integers(1:8, i, pass) = [int(9*x), nint(9*x), floor(9*x), ceiling(9*x), mod(k, 7), modulo(k, 7), isign(4, k), k/7]
      integers(9:16, i, pass) = [iand(k, 85), ior(k, 3), ieor(k, i), not(k), ishft(k, -3), ishftc(k, 5, 9), ibits(k, 2, 5), &
                                 shifta(k, 2)]
      integers(17:24, i, pass) = [ibset(k, i), ibclr(k, i), popcnt(k), poppar(k), leadz(short), trailz(k), shiftl(k, i), &
                                  shiftr(k, i)]
      integers(25:30, i, pass) = [dshiftl(k, i, 7), dshiftr(k, i, 7), maskl(i), maskr(i), merge_bits(k, i, 12), &
                                  iand(k, z'ff0')]
      integers(31:34, i, pass) = merge(1, 0, [btest(k, 3), bge(k, i), isnan(x), ieee_is_nan(ieee_value(x, ieee_quiet_nan))])
      integers(35:39, i, pass) = [exponent(x), 2**(i - 5), (-1)**k, transfer(s, 0), int(ishft(short, 9))]
      integers(40:41, i, pass) = [int(k, 8)*huge(k), 3_8**i]
      integers(42:48, i, pass) = [kind(x), digits(s), precision(x), range(k), bit_size(k), storage_size(z), len(mode)]
      call mvbits(i, 1, 3, k, 4)
      integers(49:51, i, pass) = [k, ichar(words(i)(1:1)), len_trim(words(i))]
      integers(52:54, i, pass) = merge(1, 0, [mode == 'up', words(i) < 'fbd', lge(words(i), mode)])
      integers(56:59, i, pass) = [index(words(i), 'bc'), index(words(i), 'b', i < 3), scan(words(i), 'cde'), &
                                  verify(words(i), ' abc', back=.true.)]
      integers(60, i, pass) = index(adjustr(words(i)), 'bc') + 10*len_trim(adjustl(' '//words(i)(2:)))
      seen(i, pass) = words(i)(2:3)//mode
      seen(i, pass)(5:5) = char(48 + mod(i, 10))
      select case (words(i)(1:1))
      case ('a':'f', 'k')
        integers(55, i, pass) = 1
      end select
    end do
  end do
  if (any(abs(reals(:, :, 1) - reals(:, :, 2)) > 1d-12*max(1d0, abs(reals(:, :, 1))))) then
    print *, 'reals differ at', maxloc(abs(reals(:, :, 1) - reals(:, :, 2))/max(1d0, abs(reals(:, :, 1))))
    error stop 1
  end if
  if (any(integers(:, :, 1) /= integers(:, :, 2))) then
    print *, 'integers differ at', findloc(integers(:, :, 1) /= integers(:, :, 2), .true.)
    error stop 1
  end if
  if (any(seen(:, 1) /= seen(:, 2))) error stop 'characters'
  print '(a)', 'PASS'
end program
