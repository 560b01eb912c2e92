// The intrinsics on integers and reals, with the meanings that src/ir/intrinsic.rs gives them.
#pragma once
#include "../openacc.h"
#include "bits.cuh"

#ifdef ACCX_CPU_TARGET
// The builtins spare us <math.h>, which C++ makes slow to compile. clang has none for these four.
#define ACCX_LIBM(name) __builtin_##name
namespace accx::libm {
extern "C" {
double jn(int, double) noexcept;
double yn(int, double) noexcept;
float jnf(int, float) noexcept;
float ynf(int, float) noexcept;
}
}  // namespace accx::libm
#else
#define ACCX_LIBM(name) ::name
namespace accx::libm {
using ::jn, ::jnf, ::yn, ::ynf;
}
#endif

namespace accx {

#define ACCX_UNARY(name)                                                  \
  ACCX_HOST_DEVICE float name(float x) { return ACCX_LIBM(name##f)(x); } \
  ACCX_HOST_DEVICE double name(double x) { return ACCX_LIBM(name)(x); }
#define ACCX_BINARY(name)                                                             \
  ACCX_HOST_DEVICE float name(float x, float y) { return ACCX_LIBM(name##f)(x, y); } \
  ACCX_HOST_DEVICE double name(double x, double y) { return ACCX_LIBM(name)(x, y); }

ACCX_UNARY(fabs) ACCX_UNARY(sqrt) ACCX_UNARY(cbrt)
ACCX_UNARY(exp) ACCX_UNARY(exp2) ACCX_UNARY(expm1)
ACCX_UNARY(log) ACCX_UNARY(log2) ACCX_UNARY(log10) ACCX_UNARY(log1p) ACCX_UNARY(logb)
ACCX_UNARY(sin) ACCX_UNARY(cos) ACCX_UNARY(tan) ACCX_UNARY(asin) ACCX_UNARY(acos) ACCX_UNARY(atan)
ACCX_UNARY(sinh) ACCX_UNARY(cosh) ACCX_UNARY(tanh) ACCX_UNARY(asinh) ACCX_UNARY(acosh) ACCX_UNARY(atanh)
ACCX_UNARY(erf) ACCX_UNARY(erfc) ACCX_UNARY(tgamma) ACCX_UNARY(lgamma)
ACCX_UNARY(floor) ACCX_UNARY(ceil) ACCX_UNARY(trunc) ACCX_UNARY(round) ACCX_UNARY(rint)
ACCX_BINARY(fmod) ACCX_BINARY(remainder) ACCX_BINARY(atan2) ACCX_BINARY(hypot)
ACCX_BINARY(nextafter) ACCX_BINARY(copysign)

#undef ACCX_UNARY
#undef ACCX_BINARY

ACCX_HOST_DEVICE float fma(float x, float y, float z) { return ACCX_LIBM(fmaf)(x, y, z); }
ACCX_HOST_DEVICE double fma(double x, double y, double z) { return ACCX_LIBM(fma)(x, y, z); }
// C codes often square with `pow`, which costs a GPU a hundred times the product that host compilers make of it.
ACCX_HOST_DEVICE float pow(float x, float y) { return y == 2 ? x * x : y == 1 ? x : ACCX_LIBM(powf)(x, y); }
ACCX_HOST_DEVICE double pow(double x, double y) { return y == 2 ? x * x : y == 1 ? x : ACCX_LIBM(pow)(x, y); }
ACCX_HOST_DEVICE float ldexp(float x, int power) { return ACCX_LIBM(ldexpf)(x, power); }
ACCX_HOST_DEVICE double ldexp(double x, int power) { return ACCX_LIBM(ldexp)(x, power); }
ACCX_HOST_DEVICE float frexp(float x, int *power) { return ACCX_LIBM(frexpf)(x, power); }
ACCX_HOST_DEVICE double frexp(double x, int *power) { return ACCX_LIBM(frexp)(x, power); }

#undef ACCX_LIBM

// These read the bits, so that they still work under -ffast-math.
template <class T> ACCX_HOST_DEVICE bool sign_bit(T x) { return reinterpret<bits_of<T>>(x) >> (bit_size<T> - 1); }

namespace detail {

// Orders magnitudes, with every NaN above infinity.
template <class T> ACCX_HOST_DEVICE bits_of<T> magnitude(T x) { return reinterpret<bits_of<T>>(x) << 1; }
template <class T> constexpr bits_of<T> infinite_magnitude = bits_of<T>(~0ull) << (sizeof(T) == 4 ? 24 : 53);

}  // namespace detail

template <class T> ACCX_HOST_DEVICE bool is_nan(T x) { return detail::magnitude(x) > detail::infinite_magnitude<T>; }
template <class T> ACCX_HOST_DEVICE bool is_finite(T x) { return detail::magnitude(x) < detail::infinite_magnitude<T>; }
template <class T> ACCX_HOST_DEVICE bool is_infinite(T x) {
  return detail::magnitude(x) == detail::infinite_magnitude<T>;
}

template <class T> ACCX_HOST_DEVICE T abs(T x) {
  if constexpr (is_real<T>) return fabs(x);
  else if constexpr (is_signed<T>) return x < 0 ? T(0 - bits_of<T>(x)) : x;
  else return x;
}

template <class A, class B, class T = common<A, B>> ACCX_HOST_DEVICE T min(A a, B b) {
#ifdef __CUDA_ARCH__
  if constexpr (is_real<T>) return ::fmin(T(a), T(b));
#else
  if constexpr (is_real<T>) return b < a || is_nan(a) ? b : a;
#endif
  else return T(b) < T(a) ? b : a;
}

template <class A, class B, class T = common<A, B>> ACCX_HOST_DEVICE T max(A a, B b) {
#ifdef __CUDA_ARCH__
  if constexpr (is_real<T>) return ::fmax(T(a), T(b));
#else
  if constexpr (is_real<T>) return b > a || is_nan(a) ? b : a;
#endif
  else return T(b) > T(a) ? b : a;
}

template <class A, class B, class T = common<A, B>> ACCX_HOST_DEVICE T sign(A a, B b) {
  if constexpr (is_real<T>) return copysign(T(a), T(b));
  else if constexpr (is_signed<T>) return (a < 0) == (b < 0) ? T(a) : T(0 - bits_of<T>(a));
  else return a;
}

template <class A, class B, class T = common<A, B>> ACCX_HOST_DEVICE T dim(A a, B b) {
  return T(a) <= T(b) ? T(0) : T(a - b);
}

template <class A, class B, class T = common<A, B>> ACCX_HOST_DEVICE T modulo(A a, B b) {
  if constexpr (is_real<T>) {
    const T rest = fmod(T(a), T(b));
    if (rest == 0) return copysign(T(0), T(b));
    return (rest < 0) != (b < 0) ? rest + b : rest;
  } else if constexpr (is_signed<T>) {
    // The least integer divided by -1 traps on a CPU.
    const T rest = b == -1 ? 0 : a % b;
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
  } else {
    return a % b;
  }
}

namespace detail {

// Exponentiation by squaring. For a constant exponent the loops unroll into plain multiplications.
template <class T, class N> ACCX_HOST_DEVICE T positive_power(T x, N n) {
  for (; n % 2 == 0; n /= 2) x = x * x;
  T product = x;
  while (n /= 2) {
    x = x * x;
    if (n % 2) product = product * x;
  }
  return product;
}

}  // namespace detail

template <class T, class N> ACCX_HOST_DEVICE T powi(T x, N n) {
  if (n == 0) return one<T>();
  const bits_of<N> count = abs(n);
  if constexpr (is_real<T> || is_complex<T>) {
    const T power = detail::positive_power(x, count);
    return n > 0 ? power : one<T>() / power;
  } else {
    if (n < 1 && abs(x) != 1) return 0;
    return T(detail::positive_power(common<bits_of<T>, unsigned>(x), count));
  }
}

// A product that is rounded before it is used, and so never fused with an addition.
template <class A, class B, class T = common<A, B>> ACCX_HOST_DEVICE T rounded_product(A a, B b) {
#ifdef __CUDA_ARCH__
  if constexpr (is_same<T, float>) return __fmul_rn(a, b);
  else return __dmul_rn(a, b);
#else
  const volatile T product = a * b;
  return product;
#endif
}

ACCX_HOST_DEVICE float rsqrt(float x) {
#ifdef __CUDA_ARCH__
  asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
#else
  return 1 / sqrt(x);
#endif
}

ACCX_HOST_DEVICE double rsqrt(double x) {
#ifdef __CUDA_ARCH__
  return ::rsqrt(x);
#else
  return 1 / sqrt(x);
#endif
}

ACCX_HOST_DEVICE float relaxed_sqrt(float x) {
#ifdef __CUDA_ARCH__
  asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
#else
  return sqrt(x);
#endif
}

ACCX_HOST_DEVICE float relaxed_divide(float x, float y) {
#ifdef __CUDA_ARCH__
  float reciprocal;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(reciprocal) : "f"(y));
  return x * reciprocal;
#else
  return x / y;
#endif
}

ACCX_HOST_DEVICE double relaxed_divide(double x, double y) {
#ifdef __CUDA_ARCH__
  // The estimate has 20 good bits, and one cubic step triples them.
  double estimate;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(estimate) : "d"(y));
  const double error = fma(-y, estimate, 1.0);
  return x * fma(estimate, fma(error, error, error), estimate);
#else
  return x / y;
#endif
}

// exp(x * x) * erfc(x), without the overflow.
ACCX_HOST_DEVICE double erfc_scaled(double x) {
#ifdef __CUDA_ARCH__
  return ::erfcx(x);
#else
  if (x < -27) return huge<double>();
  if (x < 25) {
    const double square = x * x;
    return exp(square) * (1 + fma(x, x, -square)) * erfc(x);
  }
  const double inverse_root_pi = 0.56418958354775628695;
  double series = 1;
  for (int k = 8; k > 0; k--) series = 1 - series * (k - 0.5) / x / x;
  return inverse_root_pi / x * series;
#endif
}

ACCX_HOST_DEVICE float erfc_scaled(float x) {
#ifdef __CUDA_ARCH__
  return ::erfcxf(x);
#else
  return float(erfc_scaled(double(x)));
#endif
}

// CUDA's Bessel functions take no negative order.
template <class T> ACCX_HOST_DEVICE T jn(int order, T x) {
  const T parity = order < 0 && order % 2 ? -1 : 1;
  if constexpr (is_same<T, float>) return parity * libm::jnf(abs(order), x);
  else return parity * libm::jn(abs(order), x);
}

template <class T> ACCX_HOST_DEVICE T yn(int order, T x) {
  const T parity = order < 0 && order % 2 ? -1 : 1;
  if constexpr (is_same<T, float>) return parity * libm::ynf(abs(order), x);
  else return parity * libm::yn(abs(order), x);
}

template <class T> ACCX_HOST_DEVICE T fraction(T x) {
  int power;
  return frexp(x, &power);
}

template <class T> ACCX_HOST_DEVICE int exponent(T x) {
  int power;
  frexp(x, &power);
  return is_finite(x) ? power : huge<int>();
}

template <class T> ACCX_HOST_DEVICE T spacing(T x) {
  constexpr int digits = sizeof(T) == 4 ? 24 : 53, least_power = sizeof(T) == 4 ? -126 : -1022;
  if (!is_finite(x)) return nan<T>();
  return ldexp(T(1), x == 0 ? least_power : max(exponent(x) - digits, least_power));
}

ACCX_HOST_DEVICE bool on_device(int type) { return type == acc_device_not_host || type == acc_device_nvidia; }

}  // namespace accx
