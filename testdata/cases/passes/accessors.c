/* A loop whose bounds are members of a struct stays parallel when it stores through the pointer that an accessor returns. */
#include <stdio.h>
enum { NX = 30, NY = 20 };
typedef struct { int nx, ny, *counts; double *values; } field;

#pragma acc routine seq
static double *value_at(const field *f, int i, int j) { return &f->values[j * f->nx + i]; }
#pragma acc routine seq
static int *count_at(field f, int i, int j) { return i < 0 ? NULL : f.counts + j * f.nx + i; }
#pragma acc routine seq
static int *row_of(field *f, int j) { return count_at(*f, 0, j); }

static void by_pointer(field *f) {
#pragma acc parallel loop collapse(2) present(f[0:1]) /* runs-in-parallel */
  for (int j = 0; j < f->ny; j++)
    for (int i = 0; i < f->nx; i++) *value_at(f, i, j) = i + 100 * j;
#pragma acc parallel loop gang present(f[0:1]) /* runs-in-parallel */
  for (int j = 0; j < f->ny; j++) {
    int *row = row_of(f, j);
#pragma acc loop vector /* runs-in-parallel */
    for (int i = 0; i < f->nx; i++) row[i] = *value_at(f, i, j);
  }
}

static void by_value(field f) {
#pragma acc parallel loop copyin(f, f.counts[0:NX * NY]) /* runs-in-parallel */
  for (int p = 0; p < f.nx * f.ny; p++) ++*count_at(f, p % f.nx, p / f.nx);
}

#pragma acc routine seq
static int *height_of(field *f) { return &f->ny; }

/* Nothing promises that this loop keeps its bound. */
static int shortens_itself(field *f) {
  int trips = 0;
#pragma acc kernels present(f[0:1]) copy(trips)
  for (int j = 0; j < f->ny; j++) --*height_of(f), trips++;
  return trips;
}

int main(void) {
  int counts[NX * NY], trips;
  double values[NX * NY];
  field f = {NX, NY, counts, values};
#pragma acc data copyin(f) copyout(f.counts[0:NX * NY], f.values[0:NX * NY])
  by_pointer(&f), by_value(f), trips = shortens_itself(&f);
  for (int p = 0; p < NX * NY; p++)
    if (counts[p] != p % NX + 100 * (p / NX) + 1) return printf("element %d is %d\n", p, counts[p]), 1;
  if (trips != NY / 2) return printf("%d trips\n", trips), 1;
  puts("PASS");
}
