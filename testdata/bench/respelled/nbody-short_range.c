/* All-pairs gravity as a cosmology code's short-range force: a routine that sums one particle's interaction list,
 * packed xyzm records, a cutoff set at run time, and powf. */
#include "bench.h"

typedef float POSVEL_T;

enum { X, Y, Z, MASS, RECORD };

typedef struct {
  POSVEL_T rmax2, rsm2, coupling;
} force_law;

#pragma acc routine seq
static void sum_list(int count, const POSVEL_T *restrict list, POSVEL_T xxi, POSVEL_T yyi, POSVEL_T zzi,
                     POSVEL_T rmax2, POSVEL_T rsm2, POSVEL_T *dxi, POSVEL_T *dyi, POSVEL_T *dzi) {
  POSVEL_T dxc, dyc, dzc, m, r2, f, xi, yi, zi;
  int j;

  xi = yi = zi = 0.0f;
  for (j = 0; j < count; j++) {
    const POSVEL_T *source = &list[RECORD * j];
    dxc = source[X] - xxi;
    dyc = source[Y] - yyi;
    dzc = source[Z] - zzi;
    r2 = dxc * dxc + dyc * dyc + dzc * dzc;
    m = (r2 < rmax2) ? source[MASS] : 0.0f;
    f = m * powf(r2 + rsm2, -1.5f);
    xi = xi + f * dxc;
    yi = yi + f * dyc;
    zi = zi + f * dzc;
  }
  *dxi = xi;
  *dyi = yi;
  *dzi = zi;
}

void short_range_force(const force_law *law, int count, const POSVEL_T *restrict xyzm, POSVEL_T (*restrict accel)[3]) {
#pragma acc parallel loop gang vector vector_length(256) present(law[0:1], xyzm[0:RECORD * count], accel[0:count])
  for (int i = 0; i < count; i++) {
    POSVEL_T dx, dy, dz;
    sum_list(count, xyzm, xyzm[RECORD * i + X], xyzm[RECORD * i + Y], xyzm[RECORD * i + Z], law->rmax2, law->rsm2,
             &dx, &dy, &dz);
    accel[i][X] = law->coupling * dx;
    accel[i][Y] = law->coupling * dy;
    accel[i][Z] = law->coupling * dz;
  }
}

int main(int argc, char **argv) {
  int n = bench_small(argc, argv) ? 601 : 131072;
  /* The cutoff is longer than the diagonal of the unit box, so every pair counts. */
  force_law law = {.rmax2 = 9.7f, .rsm2 = 1e-3f, .coupling = 1.0f};
  POSVEL_T *xyzm = malloc(RECORD * n * sizeof *xyzm);
  POSVEL_T(*accel)[3] = malloc(n * sizeof *accel);
  for (int i = 0; i < n; i++) {
    for (int c = X; c <= Z; c++)
      xyzm[RECORD * i + c] = noise(i, c + 1);
    xyzm[RECORD * i + MASS] = noise(i, 4) / n;
  }

#pragma acc data copyin(law, xyzm[0:RECORD * n]) copyout(accel[0:n])
  {
    while (bench_repeat())
      short_range_force(&law, n, xyzm, accel);
  }

  for (int i = n - 1; i >= 0; i -= n / 100) {
    double want[3] = {0};
    for (int j = 0; j < n; j++) {
      const POSVEL_T *p = &xyzm[RECORD * i], *q = &xyzm[RECORD * j];
      double d[3] = {q[X] - p[X], q[Y] - p[Y], q[Z] - p[Z]};
      double r2 = law.rsm2 + d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
      for (int c = 0; c < 3; c++)
        want[c] += q[MASS] * d[c] / (r2 * sqrt(r2));
    }
    for (int c = 0; c < 3; c++)
      expect(accel[i][c], want[c], 1e-4);
  }
  double checksum = 0;
  for (int p = 0; p < 3 * n; p++)
    checksum += fabs(accel[p / 3][p % 3]) * checksum_weight(p);
  return bench_report("nbody", checksum);
}
