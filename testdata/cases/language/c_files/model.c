#include "model.h"

double table[CELLS], *extra;
static const double bias[2] = {0.5, 0.25};

static double twice(double x) { return 2 * x; }

#pragma acc routine seq
double respond(response r, int cell) { return twice(r.gain * table[cell]) + r.offset + bias[cell % 2] + extra[cell]; }

#pragma acc routine vector
double total(int n, const double *values) {
  double sum = 0;
#pragma acc loop vector reduction(+ : sum)
  for (int i = 0; i < n; i++) sum += values[i];
  return sum;
}
