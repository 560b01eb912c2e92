/* WENO fluxes as an astrophysics code's sweep: one routine for any direction, with the stride and the velocity
 * components chosen at run time, loop macros, and states in small arrays. */
#include "bench.h"

enum { RHO, VX1, VX2, VX3, PRS, NVAR };
enum { ENG = PRS };
enum { IDIR, JDIR };

#define NGHOST 3
#define WENO_EPS 1.e-6
#define SQR(x) ((x) * (x))
#define MAX(a, b) ((a) >= (b) ? (a) : (b))
#define NVAR_LOOP(n) for ((n) = 0; (n) < NVAR; (n)++)

typedef struct {
  int ibeg, iend, jbeg, jend; /* the cells whose upper faces need a flux */
  long cell_row, cell_var, face_row, face_var;
} Grid;

double g_gamma = 1.4;
#pragma acc declare copyin(g_gamma)

/* The value at the edge of cell v[0] that faces v[s]. */
#pragma acc routine seq
static inline double Weno5(const double *v, long s) {
  const double d[3] = {0.1, 0.6, 0.3};
  const double vmm = v[-2 * s], vm = v[-s], v0 = v[0], vp = v[s], vpp = v[2 * s];
  double beta[3], poly[3], sum = 0.0, edge = 0.0;

  beta[0] = 13.0 / 12.0 * SQR(vmm - 2.0 * vm + v0) + 0.25 * SQR(vmm - 4.0 * vm + 3.0 * v0);
  beta[1] = 13.0 / 12.0 * SQR(vm - 2.0 * v0 + vp) + 0.25 * SQR(vm - vp);
  beta[2] = 13.0 / 12.0 * SQR(vpp - 2.0 * vp + v0) + 0.25 * SQR(vpp - 4.0 * vp + 3.0 * v0);
  poly[0] = 2.0 * vmm - 7.0 * vm + 11.0 * v0;
  poly[1] = 5.0 * v0 - vm + 2.0 * vp;
  poly[2] = 2.0 * v0 + 5.0 * vp - vpp;
  for (int r = 0; r < 3; r++) {
    const double alpha = d[r] / pow(WENO_EPS + beta[r], 2);
    sum += alpha;
    edge += alpha * poly[r];
  }
  return edge / (6.0 * sum);
}

/* Fills in the conserved variables and their flux along velocity component vxn. Returns the fastest wave speed. */
#pragma acc routine seq
static inline double Flux(const double *v, int vxn, double *u, double *f) {
  int nv;

  u[RHO] = v[RHO];
  for (nv = VX1; nv <= VX3; nv++)
    u[nv] = v[RHO] * v[nv];
  u[ENG] = v[PRS] / (g_gamma - 1.0) + 0.5 * v[RHO] * (SQR(v[VX1]) + SQR(v[VX2]) + SQR(v[VX3]));
  NVAR_LOOP(nv) f[nv] = v[vxn] * u[nv];
  f[vxn] += v[PRS];
  f[ENG] += v[PRS] * v[vxn];
  return fabs(v[vxn]) + sqrt(g_gamma * v[PRS] / v[RHO]);
}

void Sweep(const Grid *grid, int dir, const double *Vc, double *flux) {
  const int ibeg = grid->ibeg, iend = grid->iend, jbeg = grid->jbeg, jend = grid->jend, vxn = VX1 + dir;
  const long stride = dir == IDIR ? 1 : grid->cell_row;

#pragma acc parallel loop collapse(2) present(grid[0:1], Vc[0:NVAR * grid->cell_var], flux[0:NVAR * grid->face_var])
  for (int j = jbeg; j <= jend; j++) {
    for (int i = ibeg; i <= iend; i++) {
      double vL[NVAR], vR[NVAR], uL[NVAR], uR[NVAR], fL[NVAR], fR[NVAR];
      const long cell = j * grid->cell_row + i, face = (j - jbeg) * grid->face_row + (i - ibeg);
      int nv;

#pragma acc loop seq
      for (nv = 0; nv < NVAR; nv++) {
        const double *v = Vc + nv * grid->cell_var + cell;
        vL[nv] = Weno5(v, stride);
        vR[nv] = Weno5(v + stride, -stride);
      }
      const double cL = Flux(vL, vxn, uL, fL), cR = Flux(vR, vxn, uR, fR), cmax = MAX(cL, cR);
#pragma acc loop seq
      for (nv = 0; nv < NVAR; nv++)
        flux[nv * grid->face_var + face] = 0.5 * (fL[nv] + fR[nv] - cmax * (uR[nv] - uL[nv]));
    }
  }
}

int main(int argc, char **argv) {
  const int small = bench_small(argc, argv), nx = small ? 75 : 2048, ny = small ? 23 : 2048;
  Grid grid = {.ibeg = NGHOST - 1, .iend = NGHOST - 1 + nx, .jbeg = 0, .jend = ny - 1};
  grid.cell_row = nx + 2 * NGHOST;
  grid.cell_var = grid.cell_row * ny;
  grid.face_row = nx + 1;
  grid.face_var = grid.face_row * ny;
  const long cells = NVAR * grid.cell_var, faces = NVAR * grid.face_var;
  double *Vc = malloc(cells * sizeof *Vc), *flux = malloc(faces * sizeof *flux);
  for (long p = 0; p < cells; p++)
    Vc[p] = 1 + 0.5 * noise(p, 1);

#pragma acc data copyin(grid, Vc[0:cells]) copyout(flux[0:faces])
  {
    while (bench_repeat())
      Sweep(&grid, IDIR, Vc, flux);
  }

  for (int j = ny - 1; j >= 0; j -= 11)
    for (int i = 0; i <= nx; i++) {
      double vL[NVAR], vR[NVAR], uL[NVAR], uR[NVAR], fL[NVAR], fR[NVAR];
      int nv;
      NVAR_LOOP(nv) {
        const double *v = Vc + nv * grid.cell_var + j * grid.cell_row + grid.ibeg + i;
        vL[nv] = Weno5(v, 1);
        vR[nv] = Weno5(v + 1, -1);
      }
      const double cmax = fmax(Flux(vL, VX1, uL, fL), Flux(vR, VX1, uR, fR));
      NVAR_LOOP(nv) {
        const double want = 0.5 * (fL[nv] + fR[nv] - cmax * (uR[nv] - uL[nv]));
        expect(flux[nv * grid.face_var + j * grid.face_row + i], want, 1e-11);
      }
    }
  double checksum = 0;
  for (long p = 0; p < faces; p++)
    checksum += fabs(flux[p]) * checksum_weight(p);
  return bench_report("weno", checksum);
}
