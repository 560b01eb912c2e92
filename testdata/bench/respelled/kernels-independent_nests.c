/* A kernels region in the manner of a seismic code: `loop independent` on every level, inclusive bounds from a grid
   struct, and neighbours reached by offsets from a pointer to the centre point. */
#include "bench.h"

#define SQR(x) ((x) * (x))

typedef struct {
  int nx, ny;
  int ibeg, iend, jbeg, jend; /* the interior, inclusive */
  double dt;
} grid_t;

static double step_and_residual(const grid_t *grid, const double *u, const double *v, double *w, double *r) {
  const int nx = grid->nx, ny = grid->ny;
  const int ibeg = grid->ibeg, iend = grid->iend, jbeg = grid->jbeg, jend = grid->jend;
  const size_t pitch = nx, size = pitch * ny;
  const double dt = grid->dt;
  double norm = 0.0;
  int i, j;

#pragma acc kernels present(u[:size], v[:size], w[:size], r[:size]) copy(norm)
  {
#pragma acc loop independent
    for (j = 0; j < ny; j++) {
#pragma acc loop independent
      for (i = 0; i < nx; i++) {
        const size_t p = j * pitch + i;
        w[p] = u[p] + dt * v[p];
      }
    }

#pragma acc loop independent
    for (j = jbeg; j <= jend; j++) {
#pragma acc loop independent
      for (i = ibeg; i <= iend; i++) {
        const size_t p = j * pitch + i;
        const double *centre = &w[p];
        r[p] = centre[-1] + centre[1] + centre[-nx] + centre[nx] - 4.0 * centre[0];
      }
    }

#pragma acc loop independent reduction(+ : norm)
    for (j = 0; j < ny; j++) {
#pragma acc loop independent reduction(+ : norm)
      for (i = 0; i < nx; i++)
        norm += SQR(r[j * pitch + i]);
    }
  }
  return norm;
}

int main(int argc, char **argv) {
  const int small = bench_small(argc, argv);
  const int nx = small ? 70 : 4096, ny = small ? 45 : 2048, size = nx * ny;
  const grid_t grid = {.nx = nx, .ny = ny, .ibeg = 1, .iend = nx - 2, .jbeg = 1, .jend = ny - 2, .dt = 0.5};
  double *u = malloc(size * sizeof *u), *v = malloc(size * sizeof *v);
  double *w = malloc(size * sizeof *w), *r = calloc(size, sizeof *r);
  double norm = 0;
  for (int p = 0; p < size; p++) {
    u[p] = noise(p, 1);
    v[p] = noise(p, 2);
  }

#pragma acc data copyin(u[:size], v[:size]) copyout(w[:size]) copy(r[:size])
  {
    while (bench_repeat())
      norm = step_and_residual(&grid, u, v, w, r);
  }

  double want_norm = 0, checksum = 0;
  for (int p = 0; p < size; p++) {
    int i = p % nx, j = p / nx, interior = i > 0 && i < nx - 1 && j > 0 && j < ny - 1;
    expect(w[p], u[p] + grid.dt * v[p], 1e-14);
    expect(r[p], interior ? w[p - 1] + w[p + 1] + w[p - nx] + w[p + nx] - 4 * w[p] : 0, 1e-13);
    want_norm += SQR(r[p]);
    checksum += fabs(r[p]) * checksum_weight(p);
  }
  expect(norm, want_norm, 1e-10);
  return bench_report("kernels", norm + checksum);
}
