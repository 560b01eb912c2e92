/* Bounds and strides in a struct are read at launch, from the device's copy.
   It needs separate device memory. */
#include <stdio.h>

typedef struct {
  int nx, ny;
  size_t pitch;
} shape;

static int a[12 * 12];

static void fill(const shape *s, int value) {
#pragma acc parallel loop collapse(2) present(s[0 : 1], a) async /* optimised: hoist-members */
  for (int j = 0; j < s->ny; j++)
    for (int i = 0; i < s->nx; i++) a[j * s->pitch + i] += value;
}

static int total(shape s) {
  int sum = 0;
#pragma acc parallel loop reduction(+ : sum) present(a) wait /* optimised: hoist-members */
  for (int j = 0; j < s.ny; j++) {
    const int last = s.nx - 1;
#pragma acc loop reduction(+ : sum)
    for (int i = 0; i <= last; i++) sum += a[j * s.pitch + i];
  }
  return sum;
}

typedef struct {
  int nx, ny;
  double scale, **rows;
} table;

/* A row may be the struct's own real member, which must then be read from memory. */
static void scale_rows(table *t) {
#pragma acc parallel present(t[0 : 1]) num_gangs(1) vector_length(1) /* optimised: hoist-members */
  {
    t->rows[0][0] = 3;
#pragma acc loop
    for (int i = 0; i < t->nx; i++) t->rows[1][i] = i * t->scale;
  }
}

static int follows_rows(void) {
  double values[4] = {0}, *rows[2];
  table t = {4, 2, 1, rows};
#pragma acc data copyin(t) copyin(t.rows[0 : 2]) copy(values)
  {
#pragma acc serial present(t, rows, values)
    rows[0] = &t.scale, rows[1] = values;
    scale_rows(&t);
  }
  return values[3] == 9;
}

int main(void) {
  shape s = {3, 4, 12};
  int sums[3];
#pragma acc data copyin(s, a)
  {
    s.nx = 12;
    fill(&s, 1);
    sums[0] = total(s);
#pragma acc serial async
    s.ny = 7;
    fill(&s, 10);
    sums[1] = total((shape){12, 12, 12});
    sums[2] = total((shape){2, 6, 24});
  }
  puts(sums[0] == 12 && sums[1] == 12 + 210 && sums[2] == 4 + 80 && follows_rows() ? "PASS" : "FAIL");
}
