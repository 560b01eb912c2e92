// The intrinsics, at the edges that their definitions name, and against the C library for complex values.
#include <complex>

#include "support.cuh"

namespace a = accx;

template <class T> __device__ bool near(T got, double want) {
  return a::abs(got - want) <= (sizeof(T) == 4 ? 2e-6 : 4e-15) * a::abs(want);
}

// `unit` is 1, but hides the arguments from the compiler.
template <class T> __global__ void on_integers(T unit) {
  constexpr int width = a::bit_size<T>;
  const auto n = [=](long long value) { return T(value * unit); };
  const T top = T(1ull << (width - 1));
  CHECK(a::popcnt(n(-1)) == width && a::leadz(n(0)) == width && a::trailz(n(0)) == width);
  CHECK(a::leadz(n(-1)) == 0 && a::leadz(n(5)) == width - 3 && a::trailz(n(40)) == 3 && a::trailz(top) == width - 1);
  CHECK(a::ishft(n(-1), 1 - width) == 1 && a::ishft(n(3), width - 1) == top);
  CHECK(a::ishft(n(-1), width) == 0 && a::ishft(n(-1), -width) == 0);
  CHECK(a::ishftc(n(3), -1, width) == T(top | 1) && a::ishftc(n(0x53), 2, 3) == 0x55 && a::ishftc(n(9), width) == 9);
  CHECK(a::shifta(n(-8), 2) == n(-2) && a::shifta(n(-8), width) == n(-1) && a::shifta(n(8), width) == 0);
  CHECK(a::ibits(n(-2), 0, width) == n(-2) && a::ibits(n(0x5c), 2, 3) == 7 && a::ibits(n(-1), width, 0) == 0);
  CHECK(a::min(n(3), n(4)) == 3 && a::max(n(3), n(4)) == 4 && a::dim(n(3), n(4)) == 0 && a::dim(n(9), n(4)) == 5);
  CHECK(a::powi(n(3), 4) == 81 && a::powi(n(0), 0) == 1 && a::powi(n(2), -1) == 0 && a::powi(n(1), -5LL) == 1);
  CHECK(a::modulo(n(8), n(5)) == 3 && a::sign(n(3), n(0)) == 3);
  if constexpr (a::is_signed<T>) {
    CHECK(a::abs(n(-3)) == 3 && a::sign(n(3), n(-1)) == -3 && a::sign(n(-3), n(2)) == 3 && a::sign(top, n(-1)) == top);
    CHECK(a::modulo(n(-8), n(5)) == 2 && a::modulo(n(8), n(-5)) == -2 && a::modulo(top, n(-1)) == 0);
    CHECK(a::powi(n(-1), -3) == -1 && a::powi(n(-1), short(-4)) == 1 && a::powi(n(-2), width - 1) == top);
  }
}

template <class T> __global__ void on_reals(T unit) {
  const auto x = [=](double value) { return T(value) * unit; };
  const T nan = a::nan<T>() * unit, infinity = a::infinity<T>() * unit, epsilon = a::spacing(unit);
  CHECK(a::is_nan(nan) && !a::is_nan(-infinity) && a::is_infinite(-infinity) && !a::is_infinite(nan));
  CHECK(a::is_finite(a::huge<T>()) && !a::is_finite(nan) && a::sign_bit(x(-0.0)) && !a::sign_bit(x(0)));
  CHECK(a::min(nan, x(2)) == 2 && a::min(x(2), nan) == 2 && a::max(nan, x(2)) == 2 && a::max(x(2), nan) == 2);
  CHECK(a::sign(x(2), x(-0.0)) == -2 && a::dim(x(2), x(3)) == 0 && a::is_nan(a::dim(nan, x(3))));
  CHECK(a::modulo(x(-8), x(5)) == 2 && a::modulo(x(8), x(-5)) == -2 && a::sign_bit(a::modulo(x(10), x(-5))));
  CHECK(a::fmod(x(-8), x(5)) == -3 && a::remainder(x(8), x(5)) == -2);
  CHECK(a::round(x(-2.5)) == -3 && a::rint(x(2.5)) == 2 && a::floor(x(-0.5)) == -1 && a::trunc(x(-1.5)) == -1);
  CHECK(a::powi(x(-2), 5) == -32 && a::powi(x(2), -3LL) == 0.125 && a::powi(x(3), 6u) == 729 && a::powi(nan, 0) == 1);
  CHECK(a::fraction(x(-12)) == -0.75 && a::exponent(x(12)) == 4 && a::exponent(x(0)) == 0 && a::ldexp(x(3), 2) == 12);
  CHECK(unit + epsilon == a::nextafter(unit, x(2)) && a::spacing(x(0)) == (sizeof(T) == 4 ? 0x1p-126 : 0x1p-1022));
  CHECK(a::rounded_product(1 + epsilon, 1 - epsilon) - 1 == 0 && a::fma(1 + epsilon, 1 - epsilon, -unit) < 0);
  CHECK(near(a::rsqrt(x(3)), 0.57735026918962576) && near(a::relaxed_divide(x(2), x(-7)), -0.28571428571428571));
  CHECK(near(a::erfc_scaled(x(2)), 0.25539567631050574) && near(a::erfc_scaled(x(100)), 0.0056416137829894329));
  CHECK(near(a::jn(-1, x(1)), -0.44005058574493352) && near(a::yn(2, x(1)), -1.6506826068162544));
  CHECK(near(a::tgamma(x(5)), 24) && near(a::hypot(x(3), x(4)), 5) && near(a::atan2(x(1), x(-1)), 2.3561944901923449));
  CHECK(a::on_device(acc_device_not_host) && a::on_device(acc_device_nvidia) && !a::on_device(acc_device_host));

  const complex<T> z = a::make_complex(x(3), x(-4)), vast = {a::huge<T>() / 4, a::huge<T>() / 4};
  CHECK(a::abs(z) == 5 && a::imag(a::conj(z)) == 4 && z * z == a::powi(z, 2) && -z + z == complex<T>{});
  CHECK(vast / vast == a::one<complex<T>>() && z * z / z == z && a::pow(complex<T>{}, z) == complex<T>{});
  CHECK(a::convert<int>(z) == 3 && a::convert<bool>(complex<T>{0, 1}) && a::convert<complex<float>>(z).im == -4);
  CHECK(a::rounded_product(z, z) == z * z);
  static_assert(alignof(complex<T>) == alignof(T) && __is_trivial(complex<T>));
}

#define COMPLEX_FUNCTIONS(F) \
  F(sqrt) F(exp) F(log) F(sin) F(cos) F(tan) F(sinh) F(cosh) F(tanh) F(asin) F(acos) F(atan) F(asinh) F(acosh) F(atanh)

struct references {
#define DECLARE(name) complex<double> name;
  COMPLEX_FUNCTIONS(DECLARE) DECLARE(power)
};

template <class T> __device__ void compare(const char *name, complex<T> z, complex<T> got, complex<double> want) {
  if (!(a::abs(want) < a::huge<T>())) return;
  const double error = a::abs(a::convert<complex<double>>(got) - want), tolerance = 16 * a::spacing(T(1));
  if (!(error <= tolerance * a::abs(want) + a::spacing(T(0))))
    a::stop(__FILE__, __LINE__, "%s(%g, %g) is (%.17g, %.17g), not (%.17g, %.17g)", name, z.re, z.im, got.re, got.im,
            want.re, want.im);
}

template <class T> __global__ void on_complex(complex<T> z, references want) {
#define COMPARE(name) compare(#name, z, a::name(z), want.name);
  COMPLEX_FUNCTIONS(COMPARE)
  if (a::abs(z) > T(0.01) && a::abs(z) < 100) compare("pow", z, a::pow(z, complex<T>{0.5, 0.25}), want.power);
}

template <class T> void check_complex() {
  const T parts[] = {0, T(1e-12), T(0.3), T(0.9999), 1, T(1.7), 30, T(1e12)};
  const auto ours = [](std::complex<double> z) { return complex<double>{z.real(), z.imag()}; };
  for (T re : parts)
    for (T im : parts)
      for (int signs = 0; signs < 4; signs++) {
        const std::complex<double> z(signs & 1 ? -re : re, signs & 2 ? -im : im);
#define EVALUATE(name) ours(std::name(z)),
        const references want = {COMPLEX_FUNCTIONS(EVALUATE) ours(std::pow(z, std::complex<double>(0.5, 0.25)))};
        run_once(on_complex<T>, a::convert<complex<T>>(ours(z)), want);
      }
}

template <class... T> void check_integers() { (run_once(on_integers<T>, 1), ...); }

int main() {
  check_integers<signed char, short, int, long long, unsigned char, unsigned short, unsigned, unsigned long long>();
  run_once(on_reals<float>, 1);
  run_once(on_reals<double>, 1);
  check_complex<float>();
  check_complex<double>();
}
