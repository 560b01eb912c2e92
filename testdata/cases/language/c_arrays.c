/* Arrays in every C spelling: parameters sized by their declarators, pointers to rows, variable-length arrays in regions
   and routines, sections of members and of rows, and pointers that overlap. */
#include <stdio.h>
#include <stdlib.h>
#define ROWS 6
#define COLUMNS 9
#define CHECK(condition) if (!(condition)) return printf("line %d failed\n", __LINE__), 1

typedef double row[COLUMNS];
struct field { int n; double *values; row fixed; struct field *coarse; };
static const int weights[] = {1, 10, 100};

static void fill(int n, double a[n], int stride) {
  n /= stride; /* a keeps the size that it had on entry */
#pragma acc parallel loop
  for (int i = 0; i < n; i++) a[i * stride] = i + weights[i % 3];
}

static void add_rows(double a[ROWS][COLUMNS], const row b) {
#pragma acc kernels
  for (int i = 0; i < ROWS; i++)
    for (int j = 0; j < COLUMNS; j++) a[i][j] += b[j];
}

static double trace(int n, int m, double a[][m]) {
  double (*at)[m] = a, diagonal[n], sum = 0;
  for (int i = 0; i < n; i++, at++) diagonal[i] = (*at)[i];
  for (size_t i = 0; i < sizeof diagonal / sizeof *diagonal; i++) sum += diagonal[i];
  return sum + (at - a);
}

static void shift(double *to, const double *from, int n) {
#pragma acc kernels present(to[0:n], from[0:n])
  for (int i = 0; i < n; i++) to[i] = from[i] + 1;
}

int main(void) {
  register int n = ROWS;
  int m = COLUMNS;
  double a[ROWS][COLUMNS] = {{0}}, cube[2][n][m], traces[2];
  row b = {0};

  fill(COLUMNS, b, 2);
  add_rows(a, b);
  CHECK(b[1] == 0 && b[4] == 102 && b[8] == 0 && a[5][6] == 4);

#pragma acc parallel loop copyout(cube, traces)
  for (int k = 0; k < 2; k++) {
    double scratch[n][m];
    for (int i = 0; i < n; i++)
      for (int j = 0; j < m; j++) scratch[i][j] = cube[k][i][j] = k + i * j;
    traces[k] = trace(n, m, cube[k]) + trace(2, m, scratch + 1);
  }
  CHECK(traces[0] == 65 && traces[1] == 73 && cube[1][5][8] == 41);

  row *rows = a;
#pragma acc parallel loop copy(rows[2:3])
  for (int i = 2; i < 5; i++) rows[i][1] = (*(rows + i))[0] + i;
#pragma acc parallel loop copy(a[5][3:])
  for (int j = 3; j < COLUMNS; j++) a[5][j] = -j;
  CHECK(a[1][1] == 0 && a[4][1] == 5 && a[5][2] == 11 && a[5][8] == -8);

  double *lines[2] = {a[0], b};
#pragma acc enter data copyin(lines)
#pragma acc enter data copyin(lines[1][:m])
#pragma acc serial present(lines)
  lines[1][1] = 77;
#pragma acc exit data copyout(lines[1][:m])
#pragma acc exit data delete(lines)
  CHECK(b[1] == 77 && lines[1] == b);

  /* The members are mapped, and their parents only implicitly. */
  struct field coarse = {2, a[0], {0}, NULL}, fine = {m, b, {0}, &coarse}, *none = NULL;
#pragma acc data copy(fine.values[:fine.n], coarse.values[0:2]) copyin(coarse)
#pragma acc parallel loop
  for (int i = 0; i < fine.n; i++) fine.values[i] = fine.fixed[i] = fine.coarse->values[0] + (none ? none->values[0] : i);
  CHECK(b[8] == 9 && fine.fixed[3] == 4 && fine.values == b && fine.coarse == &coarse);

#pragma acc data copy(b)
  shift(b + 1, b, COLUMNS - 1);
  CHECK(b[8] == b[0] + 8);
  /* A reduction's section is copied without a data clause. */
  double *totals = b + 4;
  b[4] = b[5] = 1;
#pragma acc parallel loop reduction(+ : totals[0:2])
  for (int i = 0; i < 100; i++) totals[i % 2] += i;
  CHECK(b[4] == 2451 && b[5] == 2501);

  /* A constant is in read-only memory, so nothing may copy it back. */
  int chosen = 0;
#pragma acc serial copy(chosen)
  for (const int *at = n ? weights : &chosen; at < weights + 2; at++) chosen += *at;
#pragma acc serial copy(chosen, weights)
  chosen += weights[2];
  CHECK(chosen == 111);

  int *same = &chosen, seen = 0;
#pragma acc kernels
  {
    chosen = 1;
    *same += 2;
    seen = chosen;
  }
  CHECK(seen == 3 && chosen == 3);
  puts("PASS");
  return 0;
}
