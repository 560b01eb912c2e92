/* Prefetching leaves a line solver's results alone, and touches nothing past the last trip. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
enum { M = 70, LEVELS = 20 };
static int on;

static void up_and_down(int n, const double *a, double *x) {
#pragma acc parallel loop copyin(a[0:n * M]) copy(x[0:n * M]) if(on)
  for (int i = 0; i < M; i++) {
    for (int k = 1; k < n; k++) x[k * M + i] += a[k * M + i] * x[(k - 1) * M + i]; /* optimised: prefetch */
    for (int k = n - 2; k >= 0; k--) x[k * M + i] -= a[k * M + i] * x[(k + 1) * M + i]; /* optimised: prefetch */
  }
}

/* No clause gives the sizes. */
static void implicit_copies(int n, const double *a, double *x) {
#pragma acc parallel loop if(on)
  for (int i = 0; i < M; i++)
    for (int k = 2; k < n; k += 2) x[k * M + i] = a[k * M + i] - x[(k - 2) * M + i]; /* optimised: prefetch */
}

static void index_types(int n, const double *a, double *x) {
#pragma acc parallel loop copyin(a[0:n * M]) copy(x[0:n * M]) if(on)
  for (int i = 0; i < M; i++) {
    for (unsigned k = n; k > 1; k--) x[(k - 2) * M + i] += a[(k - 1) * M + i] * x[(k - 1) * M + i];
    for (signed char k = 127 - n; k < 126; k++) x[(k + n - 126) * M + i] += x[(k + n - 127) * M + i];
  }
}

/* The table of rows has no entry to spare. */
static void row_pointers(int n, const double *a, double *x) {
  if (n == 0) return;
  double **row = malloc(n * sizeof *row);
  for (int k = 0; k < n; k++) row[k] = x + k * M;
#pragma acc parallel loop copyin(a[0:n * M]) copy(row[0:n][0:M]) if(on)
  for (int i = 0; i < M; i++) {
    for (int k = 1; k < n; k++) row[k][i] += a[k * M + i] * row[k - 1][i]; /* optimised: prefetch */
    for (int k = n - 1; k > 0; k--) row[k - 1][i] -= row[k][i];
    for (int k = 0; k < n; k++) row[k][i] += k + 1 < n ? row[k + 1][i] : 0;
  }
  free(row);
}

static void stops_early(int n, const double *a, double *x) {
#pragma acc parallel loop copyin(a[0:n * M]) copy(x[0:n * M]) if(on)
  for (int i = 0; i < M; i++)
    for (int k = 1; k < 1000; k++) {
      if (k >= n) break;
      x[k * M + i] += a[k * M + i] + x[(k - 1) * M + i];
    }
}

int main(void) {
  typedef void solver(int, const double *, double *);
  solver *runs[] = {up_and_down, implicit_copies, index_types, row_pointers, stops_early};
  int lengths[] = {0, 1, 2, 3, 4, 5, LEVELS}, failures = 0;
  for (int r = 0; r < 5; r++)
    for (int l = 0; l < 7; l++) {
      int n = lengths[l];
      size_t bytes = sizeof(double) * n * M;
      double *a = malloc(bytes), *x[2] = {malloc(bytes), malloc(bytes)};
      for (on = 0; on < 2; on++) {
        for (int p = 0; p < n * M; p++) a[p] = p % 3 - 1, x[on][p] = p % 7;
        runs[r](n, a, x[on]);
      }
      if (memcmp(x[0], x[1], bytes)) failures++, printf("solver %d, n = %d\n", r, n);
      free(a), free(x[0]), free(x[1]);
    }
  return failures || puts("PASS") < 0;
}
