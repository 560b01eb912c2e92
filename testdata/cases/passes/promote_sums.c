/* Sums that a loop keeps in an array element. Each runs on the host, then on the device. */
#include <stdio.h>
#include <string.h>
enum { N = 90, ENTRIES = N * 70 };
static int start[N + 1], column[ENTRIES], on;
static double a[ENTRIES];

static void product(int n, const double *x, double *y) {
#pragma acc parallel loop present(x[0:N], y[0:N]) if(on)
  for (int i = 0; i < n; i++)
    for (int k = start[i]; k < start[i + 1]; k++) y[i] += a[k] * x[column[k]]; /* optimised: promote */
}

/* Neither of these is a sum whose terms may be reordered. */
static void recurrences(int n, const double *x, double *y) {
#pragma acc parallel loop present(x[0:N], y[0:N]) if(on)
  for (int i = 0; i < n; i++)
    for (int k = start[i]; k < start[i + 1]; k++) y[i] = a[k] * x[column[k]] - y[i];
#pragma acc parallel loop present(y[0:N]) if(on)
  for (int i = 0; i < n; i++)
#pragma acc loop seq
    for (int k = start[i]; k < start[i + 1]; k++) y[i] += k == start[i] ? 1e17 : k + 1 == start[i + 1] ? -1e17 : a[k];
}

/* Each term is cut to an integer along with the sum so far. */
static void truncates(int n, const double *x, double *y) {
  int whole[N] = {0};
#pragma acc parallel loop present(x[0:N]) if(on)
  for (int i = 0; i < n; i++)
    for (int k = start[i]; k < start[i + 1]; k++) whole[i] += 0.75 * a[k] * x[column[k]];
#pragma acc parallel loop present(y[0:N]) if(on)
  for (int i = 0; i < n; i++) y[i] = whole[i];
}

/* Only a row with a trip that it does not skip has an element of `y`. */
static void skips_itself(int n, const double *x, double *y) {
  for (int trips = 0; trips < 4; trips++) {
    double own[N] = {0};
    int first = trips < 2, count = trips ? n - first : 0;
#pragma acc parallel loop present(x[0:N]) copy(own[first:count]) if(on)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < trips; j++) { /* optimised: promote */
        if (j == i) continue;
        own[i] += x[j] + i;
      }
#pragma acc parallel loop present(y[0:N]) if(on)
    for (int i = 0; i < n; i++) y[i] += own[i];
  }
}

/* With no trips, working out which one to skip would divide by zero. */
static void skips_quotient(int n, const double *x, double *y) {
  int trips = n / 2, width = n / 10;
#pragma acc parallel loop gang vector present(y[0:N]) if(on)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < trips; j++) {
      if (j == i / width) continue;
      y[i] += j;
    }
}

/* With no trips, the table of those to skip need not exist. */
static void skips_listed(int trips, const short *restrict self) {
  static double y[N];
#pragma acc parallel loop gang vector copyin(self[0:trips])
  for (int i = 0; i < N; i++)
    for (int j = 0; j < trips; j++) {
      if (j == self[i]) continue;
      y[i] += j;
    }
}

int main(void) {
  skips_listed(0, NULL);
  for (int i = 0; i < N; i++) start[i + 1] = start[i] + (i % 4 == 1 ? 0 : (i * 13 + 69) % 70);
  for (int k = 0; k < ENTRIES; k++) a[k] = k % 5 - 1, column[k] = k * 7 % 40;

  /* A lone row may read its own sum through `x`. */
  struct { int n, offset; } shapes[] = {{N, N}, {1, N}, {1, 0}, {1, 7}};
  void (*runs[])(int, const double *, double *) = {product, recurrences, truncates, skips_itself, skips_quotient};
  int failures = 0;
  for (int r = 0; r < 5; r++)
    for (int s = 0; s < 4; s++) {
      double both[2][2 * N];
      for (on = 0; on < 2; on++) {
        double *x = both[on];
        for (int p = 0; p < 2 * N; p++) x[p] = p % 9 + 1;
#pragma acc data copy(x[0:2 * N]) if(on)
        runs[r](shapes[s].n, x, x + shapes[s].offset);
      }
      if (memcmp(both[0], both[1], sizeof both[0])) failures++, printf("sum %d, shape %d\n", r, s);
    }
  return failures || puts("PASS") < 0;
}
