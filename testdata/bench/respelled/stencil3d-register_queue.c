/* The 3-D stencil as a seismic propagator writes it: long long indices with halo widths, threads over a plane, and
   a march along the slow axis that keeps three values in scalars. */
#include "bench.h"

typedef long long llint;

struct grid {
  llint nx, ny, nz; /* interior points; x is contiguous */
  llint lx, ly, lz; /* halo widths */
};

#define IDX3(i, j, k) ((((k) + lz) * (ny + 2 * ly) + (j) + ly) * (nx + 2 * lx) + (i) + lx)

static llint grid_points(struct grid g) { return (g.nx + 2 * g.lx) * (g.ny + 2 * g.ly) * (g.nz + 2 * g.lz); }

/* Updates the box [x0, x1) by [y0, y1) by [z0, z1). */
static void propagate_box(struct grid g, llint x0, llint x1, llint y0, llint y1, llint z0, llint z1, double alpha,
                          const double *restrict u, double *restrict v) {
  const llint nx = g.nx, ny = g.ny, lx = g.lx, ly = g.ly, lz = g.lz;
  const llint points = grid_points(g);

#pragma acc parallel loop tile(64, 4) gang vector present(u[0:points], v[0:points])
  for (llint j = y0; j < y1; ++j) {
    for (llint i = x0; i < x1; ++i) {
      double behind = u[IDX3(i, j, z0 - 1)];
      double current = u[IDX3(i, j, z0)];
#pragma acc loop seq
      for (llint k = z0; k < z1; ++k) {
        const double ahead = u[IDX3(i, j, k + 1)];
        double lap = u[IDX3(i - 1, j, k)] + u[IDX3(i + 1, j, k)];
        lap += u[IDX3(i, j - 1, k)] + u[IDX3(i, j + 1, k)];
        lap += behind + ahead;
        v[IDX3(i, j, k)] = current + alpha * (lap - 6.0 * current);
        behind = current;
        current = ahead;
      }
    }
  }
}

int main(int argc, char **argv) {
  const int small = bench_small(argc, argv);
  const llint nx = small ? 38 : 384, ny = small ? 21 : 320, nz = small ? 13 : 256, lx = 1, ly = 1, lz = 1;
  const struct grid g = {nx, ny, nz, lx, ly, lz};
  const llint points = grid_points(g);
  const double alpha = 0.1;
  double *u = malloc(points * sizeof *u), *v = malloc(points * sizeof *v);
  for (llint p = 0; p < points; p++)
    u[p] = v[p] = noise(p, 1);

#pragma acc enter data copyin(u[0:points], v[0:points])
  while (bench_repeat())
    propagate_box(g, 0, nx, 0, ny, 0, nz, alpha, u, v);
#pragma acc exit data copyout(v[0:points]) delete(u[0:points])

  for (llint k = 0; k < nz; k++)
    for (llint j = 0; j < ny; j++)
      for (llint i = 0; i < nx; i++) {
        double around = u[IDX3(i - 1, j, k)] + u[IDX3(i + 1, j, k)] + u[IDX3(i, j - 1, k)] + u[IDX3(i, j + 1, k)] +
                        u[IDX3(i, j, k - 1)] + u[IDX3(i, j, k + 1)];
        expect(v[IDX3(i, j, k)], (1 - 6 * alpha) * u[IDX3(i, j, k)] + alpha * around, 1e-13);
      }
  double checksum = 0;
  for (llint p = 0; p < points; p++)
    checksum += fabs(v[p]) * checksum_weight(p);
  return bench_report("stencil3d", checksum);
}
