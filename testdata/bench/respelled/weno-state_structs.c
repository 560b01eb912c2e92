/* WENO fluxes as an astrophysical gas code writes them: named variable indices, one kernel for any sweep direction,
   and state structs that seq routines fill through pointers. */
#include "bench.h"

enum { RHO, VX1, VX2, VX3, PRS, NVAR, ENG = PRS };
enum { IDIR, JDIR };

#define NGHOST 3
#define WENO_EPS 1e-6
#define SQR(x) ((x) * (x))
#define NVAR_LOOP(nv) for (int nv = 0; nv < NVAR; nv++)

typedef struct {
  double v[NVAR], u[NVAR], flux[NVAR]; /* primitive, conserved, and their flux */
  double cmax;
} State;

typedef struct {
  int nx1, nx2, nx1_tot; /* nx1_tot includes the ghost cells */
} Grid;

static double g_gamma;
#pragma acc declare create(g_gamma)

/* The value at the edge of cell q[0] that faces q[s]. */
#pragma acc routine seq
static double Weno5(const double *q, long s) {
  const double qmm = q[-2 * s], qm = q[-s], q0 = q[0], qp = q[s], qpp = q[2 * s];
  const double b0 = 13.0 / 12.0 * SQR(qmm - 2.0 * qm + q0) + 0.25 * SQR(qmm - 4.0 * qm + 3.0 * q0);
  const double b1 = 13.0 / 12.0 * SQR(qm - 2.0 * q0 + qp) + 0.25 * SQR(qm - qp);
  const double b2 = 13.0 / 12.0 * SQR(qpp - 2.0 * qp + q0) + 0.25 * SQR(qpp - 4.0 * qp + 3.0 * q0);
  const double a0 = 0.1 / SQR(WENO_EPS + b0), a1 = 0.6 / SQR(WENO_EPS + b1), a2 = 0.3 / SQR(WENO_EPS + b2);
  const double f0 = 2.0 * qmm - 7.0 * qm + 11.0 * q0, f1 = 5.0 * q0 - qm + 2.0 * qp, f2 = 2.0 * q0 + 5.0 * qp - qpp;
  return (a0 * f0 + a1 * f1 + a2 * f2) / (6.0 * (a0 + a1 + a2));
}

/* Completes a state from its primitive variables. VXn indexes the velocity normal to the face. */
#pragma acc routine seq
static void Flux(State *s, int VXn) {
  const double *v = s->v, vn = v[VXn];
  s->u[RHO] = v[RHO];
  for (int nv = VX1; nv <= VX3; nv++)
    s->u[nv] = v[RHO] * v[nv];
  s->u[ENG] = v[PRS] / (g_gamma - 1.0) + 0.5 * v[RHO] * (SQR(v[VX1]) + SQR(v[VX2]) + SQR(v[VX3]));
  NVAR_LOOP(nv) s->flux[nv] = vn * s->u[nv];
  s->flux[VXn] += v[PRS];
  s->flux[ENG] += v[PRS] * vn;
  s->cmax = fabs(vn) + sqrt(g_gamma * v[PRS] / v[RHO]);
}

#pragma acc routine seq
static void LF_Solver(State *left, State *right, int VXn, double *flux) {
  Flux(left, VXn);
  Flux(right, VXn);
  const double cmax = fmax(left->cmax, right->cmax);
  NVAR_LOOP(nv) flux[nv] = 0.5 * (left->flux[nv] + right->flux[nv] - cmax * (right->u[nv] - left->u[nv]));
}

static void ComputeFluxes(const double *restrict Vc, double *restrict F, const Grid *grid, int dir) {
  const int nfaces = grid->nx1 + 1, nx2 = grid->nx2, pitch = grid->nx1_tot, VXn = VX1 + dir;
  const long cells = (long)pitch * nx2, faces = (long)nfaces * nx2, step = dir == IDIR ? 1 : pitch;

#pragma acc parallel loop collapse(2) present(Vc[0:NVAR * cells], F[0:NVAR * faces])
  for (int j = 0; j < nx2; j++) {
    for (int i = 0; i < nfaces; i++) {
      State stateL, stateR;
      double flux[NVAR];
      const long cell = (long)j * pitch + i + NGHOST - 1;
      NVAR_LOOP(nv) {
        const double *q = Vc + nv * cells + cell;
        stateL.v[nv] = Weno5(q, step);
        stateR.v[nv] = Weno5(q + step, -step);
      }
      LF_Solver(&stateL, &stateR, VXn, flux);
      NVAR_LOOP(nv) F[nv * faces + (long)j * nfaces + i] = flux[nv];
    }
  }
}

int main(int argc, char **argv) {
  const int small = bench_small(argc, argv), nx = small ? 75 : 2048, ny = small ? 23 : 2048;
  const Grid grid = {nx, ny, nx + 2 * NGHOST};
  const long cells = (long)grid.nx1_tot * ny, faces = (long)(nx + 1) * ny;
  double *Vc = malloc(NVAR * cells * sizeof *Vc), *F = malloc(NVAR * faces * sizeof *F);
  for (long p = 0; p < NVAR * cells; p++)
    Vc[p] = 1 + 0.5 * noise(p, 1);
  g_gamma = 1.4;
#pragma acc update device(g_gamma)

#pragma acc data copyin(Vc[0:NVAR * cells]) copyout(F[0:NVAR * faces])
  {
    while (bench_repeat())
      ComputeFluxes(Vc, F, &grid, IDIR);
  }

  for (long j = ny - 1; j >= 0; j -= 11)
    for (int i = 0; i <= nx; i++) {
      State left, right;
      double want[NVAR];
      NVAR_LOOP(nv) {
        const double *q = &Vc[nv * cells + j * grid.nx1_tot + i + NGHOST - 1];
        left.v[nv] = Weno5(q, 1);
        right.v[nv] = Weno5(q + 1, -1);
      }
      LF_Solver(&left, &right, VX1, want);
      NVAR_LOOP(nv) expect(F[nv * faces + j * (nx + 1) + i], want[nv], 1e-11);
    }
  double checksum = 0;
  for (long p = 0; p < NVAR * faces; p++)
    checksum += fabs(F[p]) * checksum_weight(p);
  return bench_report("weno", checksum);
}
