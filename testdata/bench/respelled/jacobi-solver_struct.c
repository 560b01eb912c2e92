/* Jacobi as a C pressure solver writes it: a deep-copied solver struct, accessor macros over ghost cells, gangs over
   rows and vectors along them, and one async queue. */
#include "bench.h"

#define NGHOST 1
#define STREAM 1
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define CELL(field, i, j) (field)[(long)(j) * s->pitch + (i)]

typedef struct {
  int imax, jmax, pitch, itermax;
  long cells;
  double eps;
  double *guess, *p, *pnew;
} Solver;

static void solver_init(Solver *s, int imax, int jmax) {
  s->imax = imax;
  s->jmax = jmax;
  s->pitch = imax + 2 * NGHOST;
  s->cells = (long)s->pitch * (jmax + 2 * NGHOST);
  s->itermax = 10;
  s->eps = 1e-6;
  s->guess = malloc(s->cells * sizeof(double));
  s->p = malloc(s->cells * sizeof(double));
  s->pnew = malloc(s->cells * sizeof(double));
  for (long c = 0; c < s->cells; c++)
    s->guess[c] = s->pnew[c] = noise(c, 1);
#pragma acc enter data copyin(s[0:1])
#pragma acc enter data copyin(s->guess[0:s->cells], s->pnew[0:s->cells]) create(s->p[0:s->cells])
}

static void solver_finish(Solver *s) {
#pragma acc exit data copyout(s->p[0:s->cells]) delete(s->guess[0:s->cells], s->pnew[0:s->cells])
#pragma acc exit data delete(s[0:1])
}

static void solver_reset(Solver *s) {
#pragma acc parallel loop present(s[0:1]) async(STREAM)
  for (long c = 0; c < s->cells; c++)
    s->p[c] = s->guess[c];
#pragma acc wait(STREAM)
}

static double relax(const Solver *s, const double *restrict src, double *restrict dst) {
  double res = 0.0;
#pragma acc parallel loop gang vector_length(256) reduction(max : res) copy(res) async(STREAM) \
    present(s[0:1], src[0:s->cells], dst[0:s->cells])
  for (int j = NGHOST; j < s->jmax + NGHOST; j++) {
#pragma acc loop vector reduction(max : res)
    for (int i = NGHOST; i < s->imax + NGHOST; i++) {
      const double west = CELL(src, i - 1, j), east = CELL(src, i + 1, j);
      const double south = CELL(src, i, j - 1), north = CELL(src, i, j + 1);
      const double next = 0.25 * (west + east + south + north);
      CELL(dst, i, j) = next;
      res = MAX(res, fabs(next - CELL(src, i, j)));
    }
  }
#pragma acc wait(STREAM)
  return res;
}

/* Sweeps come in pairs, so that the solution always ends in s->p. */
static double solve(Solver *s) {
  double res;
  int it = 0;
  do {
    res = it % 2 == 0 ? relax(s, s->p, s->pnew) : relax(s, s->pnew, s->p);
    it++;
  } while (it % 2 == 1 || (it < s->itermax && res >= s->eps));
  return res;
}

int main(int argc, char **argv) {
  const int small = bench_small(argc, argv);
  Solver *s = malloc(sizeof *s);
  double change = 0, want_change = 0, checksum = 0;
  solver_init(s, small ? 70 : 4096, small ? 45 : 4096);

  while (bench_repeat()) {
    solver_reset(s);
    bench_restart_lap();
    change = solve(s);
  }
  solver_finish(s);

  double *want = s->guess, *old = s->pnew;
  for (int it = 0; it < s->itermax; it++) {
    memcpy(old, want, s->cells * sizeof *old);
    want_change = 0;
    for (int j = 1; j <= s->jmax; j++)
      for (int i = 1; i <= s->imax; i++) {
        CELL(want, i, j) =
            0.25 * (CELL(old, i - 1, j) + CELL(old, i + 1, j) + CELL(old, i, j - 1) + CELL(old, i, j + 1));
        want_change = fmax(want_change, fabs(CELL(want, i, j) - CELL(old, i, j)));
      }
  }
  for (long c = 0; c < s->cells; c++) {
    expect(s->p[c], want[c], 1e-13);
    checksum += fabs(s->p[c]) * checksum_weight(c);
  }
  expect(change, want_change, 1e-13);
  return bench_report("jacobi", change * checksum);
}
