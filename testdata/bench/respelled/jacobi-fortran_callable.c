/* Jacobi sweeps as a hydrocode's C kernels that Fortran can call: every argument by address, Fortran subscripts
 * through a macro, and independent loops in kernels regions. */
#include "bench.h"

#define FTNREF2D(i, j, i_size, i_lb, j_lb) ((i_size) * ((j) - (j_lb)) + (i) - (i_lb))
#define AT(j, k) FTNREF2D(j, k, x_max - x_min + 1 + 2 * halo, x_min - halo, y_min - halo)
#define MAX(a, b) ((a) >= (b) ? (a) : (b))
#define FIELD_SIZE ((x_max - x_min + 1 + 2 * halo) * (y_max - y_min + 1 + 2 * halo))

void reset_field_kernel_c_(int *xmin, int *xmax, int *ymin, int *ymax, int *depth, double *restrict u0,
                           double *restrict u) {
  int x_min = *xmin, x_max = *xmax, y_min = *ymin, y_max = *ymax, halo = *depth;
  int j, k;

#pragma acc kernels present(u0[0:FIELD_SIZE], u[0:FIELD_SIZE])
#pragma acc loop independent
  for (k = y_min - halo; k <= y_max + halo; k++) {
#pragma acc loop independent
    for (j = x_min - halo; j <= x_max + halo; j++)
      u[AT(j, k)] = u0[AT(j, k)];
  }
}

void jacobi_solve_kernel_c_(int *xmin, int *xmax, int *ymin, int *ymax, int *depth, double *restrict u,
                            double *restrict un, double *error) {
  int x_min = *xmin, x_max = *xmax, y_min = *ymin, y_max = *ymax, halo = *depth;
  int j, k;
  double diff, err = 0.0;

#pragma acc data present(u[0:FIELD_SIZE], un[0:FIELD_SIZE])
  {
#pragma acc kernels
    {
#pragma acc loop independent reduction(max : err)
      for (k = y_min; k <= y_max; k++) {
#pragma acc loop independent private(diff) reduction(max : err)
        for (j = x_min; j <= x_max; j++) {
          un[AT(j, k)] = 0.25 * (u[AT(j - 1, k)] + u[AT(j + 1, k)] + u[AT(j, k - 1)] + u[AT(j, k + 1)]);
          diff = fabs(un[AT(j, k)] - u[AT(j, k)]);
          err = MAX(err, diff);
        }
      }
    }
  }
  *error = err;
}

int main(int argc, char **argv) {
  const int max_sweeps = 10, small = bench_small(argc, argv);
  int x_min = 1, x_max = small ? 70 : 4096, y_min = 1, y_max = small ? 45 : 4096, halo = 1;
  const int size = FIELD_SIZE;
  double *guess = malloc(size * sizeof *guess), *u = malloc(size * sizeof *u), *un = malloc(size * sizeof *un);
  double change = 0, want_change = 0;
  for (int p = 0; p < size; p++)
    un[p] = guess[p] = noise(p, 1);

#pragma acc enter data copyin(guess[0:size], un[0:size]) create(u[0:size])
  while (bench_repeat()) {
    reset_field_kernel_c_(&x_min, &x_max, &y_min, &y_max, &halo, guess, u);
    bench_restart_lap();
    for (int sweep = 0; sweep < max_sweeps; sweep++) {
      jacobi_solve_kernel_c_(&x_min, &x_max, &y_min, &y_max, &halo, u, un, &change);
      double *swap = u;
      u = un;
      un = swap;
      if (change < 1e-6)
        break;
    }
  }
#pragma acc exit data copyout(u[0:size]) delete(guess[0:size], un[0:size])

  double *want = guess, *old = un;
  for (int sweep = 0; sweep < max_sweeps; sweep++) {
    memcpy(old, want, size * sizeof *old);
    want_change = 0;
    for (int k = y_min; k <= y_max; k++)
      for (int j = x_min; j <= x_max; j++) {
        want[AT(j, k)] = 0.25 * (old[AT(j - 1, k)] + old[AT(j + 1, k)] + old[AT(j, k - 1)] + old[AT(j, k + 1)]);
        want_change = fmax(want_change, fabs(want[AT(j, k)] - old[AT(j, k)]));
      }
  }
  double checksum = 0;
  for (int p = 0; p < size; p++) {
    expect(u[p], want[p], 1e-13);
    checksum += fabs(u[p]) * checksum_weight(p);
  }
  expect(change, want_change, 1e-13);
  return bench_report("jacobi", change * checksum);
}
