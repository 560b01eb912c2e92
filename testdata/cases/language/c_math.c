/* math.h, complex.h and tgmath.h on the device, against the host's library. */
#define _GNU_SOURCE
#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#define N 12
#define RESULTS 100

static double *plain(double x, int n, double *out) {
  double y = 1 + x, whole, sine, cosine;
  float f = x;
  int exponent;
  *out++ = sqrt(y), *out++ = cbrt(y), *out++ = exp(x), *out++ = exp2(x), *out++ = expm1(x), *out++ = log(y);
  *out++ = log2(y), *out++ = log10(y), *out++ = log1p(x), *out++ = pow(y, x), *out++ = pow(n, 2), *out++ = hypot(x, y);
  *out++ = sin(x), *out++ = cos(x), *out++ = tan(x), *out++ = asin(x), *out++ = acos(x), *out++ = atan2(-x, y);
  *out++ = sinh(x), *out++ = tanh(x), *out++ = acosh(y), *out++ = erf(x), *out++ = erfc(x), *out++ = tgamma(y);
  *out++ = lgamma(y), *out++ = j0(y), *out++ = y1(y), *out++ = jn(2, y), *out++ = fma(x, y, M_PI), *out++ = exp10(x);
  *out++ = floor(-y), *out++ = ceil(y), *out++ = trunc(-y), *out++ = round(n + 0.5), *out++ = rint(n + 0.5);
  *out++ = lround(-n - 0.5), *out++ = fmod(-n, 2.5), *out++ = remainder(n, 2.5), *out++ = fdim(x, 0.5);
  *out++ = fmin(x, NAN), *out++ = fmax(-INFINITY, x), *out++ = copysign(y, -0.0), *out++ = fabs(x - 0.5);
  *out++ = abs(5 - n), *out++ = labs(-3000000000L * n), *out++ = ldexp(y, n), *out++ = ilogb(n + 1.0);
  *out++ = frexp(n + x, &exponent), *out++ = exponent, *out++ = modf(-n - x, &whole), *out++ = whole;
  sincos(x, &sine, &cosine);
  *out++ = sine, *out++ = cosine, *out++ = sinf(f), *out++ = powf(f, 1.5f), *out++ = sizeof sqrtf(x) + sizeof sqrt(f);
  *out++ = !!isnan(sqrt(x - 0.5)), *out++ = !!isinf(HUGE_VAL * (n - 3)), *out++ = !!isfinite(1 / x);
  *out++ = !!signbit(0.5 - x), *out++ = !!isnormal(x), *out++ = fpclassify(x), *out++ = isgreater(x, 0.5);
  *out++ = __builtin_popcount(n) + __builtin_clz(n + 1);

  double complex z = x + y * I, w = 2 - I;
  float complex single = f * I;
  z *= w, z /= y, single += 1;
  __imag__ w = n;
  *out++ = creal(z), *out++ = cimag(z), *out++ = cabs(z), *out++ = carg(z), *out++ = cimag(conj(z) / w);
  *out++ = creal(cexp(z)), *out++ = cimag(csqrt(z)), *out++ = creal(cpow(z, w)), *out++ = cimagf(single * single);
  *out++ = z == w, *out++ = !z, *out++ = (double)-w;

  /* A real operand keeps the sign of a zero imaginary part, and so the side of the branch cut. */
  double complex above = __builtin_complex(y, 0.0), below = __builtin_complex(-y, -0.0);
  double complex endless = __builtin_complex(HUGE_VAL, x);
  endless *= y;
  *out++ = cimag(csqrt(x - above)), *out++ = cimag(csqrt(below + x)), *out++ = cimag(csqrt(-2 * above));
  *out++ = cimag(endless), *out++ = cimag(y * endless / 2);
  return out;
}

#include <tgmath.h>

static void evaluate(int n, double *out) {
  double x = n / (double)N;
  float f = x;
  out = plain(x, n, out);
  *out++ = sqrt(n), *out++ = sizeof sqrt(f) + sizeof pow(f, n), *out++ = pow(f, x), *out++ = fabs(x + n * I);
  *out++ = cimag(exp(x * I)), *out++ = cos(x), *out++ = ceil(x), *out++ = ldexp(f, n);
}

int main(void) {
  static double got[N][RESULTS], want[N][RESULTS];
#pragma acc parallel loop copy(got)
  for (int n = 0; n < N; n++) evaluate(n, got[n]);
  for (int n = 0; n < N; n++) {
    evaluate(n, want[n]);
    for (int k = 0; k < RESULTS; k++)
      if (!(fabs(got[n][k] - want[n][k]) <= 1e-6 * (1 + fabs(want[n][k]))))
        return printf("result %d of %d is %.17g, not %.17g\n", k, n, got[n][k], want[n][k]), 1;
  }
  puts("PASS");
  return 0;
}
