/* Reciprocals stay close to the quotients that they replace.
   compiler-flags: -ffast-math */
#include <math.h>
#include <stdio.h>
enum { N = 1000 };

int main(void) {
  double wide[N];
  float narrow[N];
#pragma acc parallel loop
  for (int i = 0; i < N; i++) {
    wide[i] = (i + 0.5) / (3.0 * i + 7) + i / 3.0 + 2 / sqrt(i + 1.0); /* optimised: relax-math */
    narrow[i] = 1 / sqrtf(i + 1.0f) + 5.0f / (i + 2);
  }
  for (int i = 0; i < N; i++) {
    double want = (i + 0.5) / (3.0 * i + 7) + i / 3.0 + 2 / sqrt(i + 1.0), rough = 1 / sqrt(i + 1.0) + 5.0 / (i + 2);
    if (fabs(wide[i] / want - 1) > 1e-14 || fabs(narrow[i] / rough - 1) > 1e-6) return printf("i = %d\n", i), 1;
  }

  const double exponents[] = {2, 3, -2, 0.5, -0.5, 1.5, -1.5, 0, 0.3};
  double powers[N][9];
#pragma acc parallel loop
  for (int i = 0; i < N; i++) {
    double x = 0.25 + i, *p = powers[i];
    p[0] = pow(x, 2), p[1] = pow(x, 3), p[2] = pow(x, -2), p[3] = pow(x, 0.5), p[4] = pow(x, -0.5);
    p[5] = pow(x, 1.5), p[6] = pow(x, -1.5), p[7] = pow(x, 0), p[8] = pow(x, 0.3);
  }
  for (int i = 0; i < N; i++)
    for (int e = 0; e < 9; e++)
      if (fabs(powers[i][e] / pow(0.25 + i, exponents[e]) - 1) > 1e-14) return printf("power %d\n", e), 1;

  /* A root that a variable holds is reused only while neither it nor its square has changed. */
  double quotients[N][7];
#pragma acc parallel loop
  for (int i = 0; i < N; i++) {
    double square = 1.5 + i, r = sqrt(square), *q = quotients[i];
    double cubed = 2 / (r * r * r), mixed = 3 / (square * sqrt(square)), other = 1 / (r * (square + 1));
    square *= 4;
    double after_square = 1 / r, s = sqrt(square), *alias = &s, in_loop = 0, t = sqrt(square);
    for (int k = 0; k < 2; k++) in_loop += 1 / t, t *= 2;
    *alias = 5;
    double after_alias = 1 / s;
    q[0] = cubed, q[1] = mixed, q[2] = other, q[3] = after_square, q[4] = in_loop, q[5] = after_alias;
    q[6] = sqrtf(1.0f * i * i) + 1;
  }
  for (int i = 0; i < N; i++) {
    double x = 1.5 + i, r = sqrt(x);
    double want[] = {2 / (x * r), 3 / (x * r), 1 / (r * (x + 1)), 1 / r, 0.75 / r, 0.2, i + 1};
    for (int k = 0; k < 7; k++)
      if (fabs(quotients[i][k] / want[k] - 1) > (k < 6 ? 1e-14 : 1e-6)) return printf("quotient %d\n", k), 1;
  }
  puts("PASS");
  return 0;
}
