/* Subscripts outside an array, or outside the part of it that is on the device. */
#include <stdlib.h>

struct field {
  unsigned is_used : 1;
  double *values;
};

#pragma acc routine seq
static double sum_of(const double *x, int n) {
  double sum = 0;
  for (int k = 0; k < n; k++) sum += x[k]; // report 4: `x` has subscript 10 | from -20 to 9
  return sum;
}

int main(int argc, char **argv) {
  const int bug = argc > 1 ? atoi(argv[1]) : 0;
  double *p = calloc(40, sizeof *p), grid[3][5] = {{0}}, total = 0;
  int count[4] = {0};

#pragma acc parallel loop copy(p[10:20])
  for (int i = 10 - (bug == 1); i < 30; i++)
    p[i] = i; // report 1: `p` has subscript 9 | from 10 to 29

#pragma acc parallel loop
  for (int i = 0; i < 2; i++)
    for (int j = 0; j < 5 + (bug == 2); j++)
      grid[i][j] += 1; // report 2: `grid` has subscript 5 | bounds 0 to 4

#pragma acc parallel loop copy(count)
  for (int i = 0; i < 40 + (bug == 3); i++) {
#pragma acc atomic
    count[i / 10]++; // report 3: `count` has subscript 4
  }

#pragma acc parallel loop reduction(+ : total) copyin(p[0:30])
  for (int i = 0; i < 3; i++) total += sum_of(p + 10 * i, 10 + (bug == 4));

  /* Pointers may be formed past the end, and a condition guards a load. */
#pragma acc parallel loop copy(p[0:40])
  for (int i = 0; i < 41; i++) {
    const double *end = &p[40];
    if (i < 40 && p[i] < end[-1] - 1) p[i] = i < 0 ? p[-1] : 0;
  }

  struct field fields[2] = {{0, p}, {0, p + 20}};
#pragma acc enter data copyin(fields[0:2], fields[0].values[0:20])
#pragma acc enter data copyin(fields[1].values[0:20]) if (bug != 5)
#pragma acc parallel loop present(fields)
  for (int i = 0; i < 2; i++) {
    fields[i].is_used = 1;
    fields[i].values[3] = fields[i].is_used; // cpu report 5: `values` of `fields` | not on the device
  }

  /* Element 0 of a section lies outside its mapping, and may lie inside any other. */
  enum { LONG = 4096 };
  double *before = calloc(LONG, sizeof *before), *all = calloc(4 * LONG, sizeof *all);
  for (int first = 1; first < 3 * LONG; first += LONG / 2) {
    struct field part = {1, all};
#pragma acc parallel loop copy(before[0:LONG]) copyin(part, part.values[first:LONG])
    for (int i = 0; i < LONG; i++) before[i] = part.values[first + i];
  }
  return total < 0;
}
