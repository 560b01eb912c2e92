/* Only the arrays are mapped, and regions reach them through structs and arrays of pointers that no clause names (an
   extension). A pointer that the region does not follow may be anything. Needs separate device memory.
   compiler-flags: -Wall -Wextra -Werror */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#define N 20

struct level { int n, visits; double *restrict cells; };
struct grid { int has_coarse; struct level *fine, *coarse; double *layers[2]; };

static void advance(struct grid *grid, struct level *levels, int k) {
#pragma acc parallel loop
  for (int i = 0; i < grid->fine->n; i++) grid->fine->cells[i] += grid->has_coarse ? grid->coarse->cells[i] : 1;
#pragma acc serial
  grid->fine->cells[0] += 0 * grid->fine->visits++;
#pragma acc parallel loop
  for (int i = 0; i < N; i++) grid->layers[k][i] += 10;
#pragma acc parallel loop
  for (int i = 0; i < N; i++) levels[k - 1].cells[i] += 100;
}

/* Only some members are mapped, each by itself; the others travel with the region. */
static int in_pieces(void) {
  static const int weights[2] = {2, 3};
  const int *table = weights;
  int values[N] = {0};
  struct {
    int count, unmapped;
    struct {} nothing;
    int *values, last;
  } s = {N, 5, .values = values};
#pragma acc enter data copyin(s.count, s.last, s.values, s.values[0:N])
#pragma acc parallel loop present(s.count) copy(table[0:2])
  for (int i = 0; i < s.count; i++) s.values[i] = s.unmapped * table[i % 2];
#pragma acc serial
  s.last = s.values[1], s.unmapped++;
#pragma acc exit data copyout(s.count, s.last, s.values[0:N])
  return s.last == 15 && s.unmapped == 6 && s.values == values && values[2] == 10;
}

int main(int argc, char **argv) {
  double *cells = calloc(N, sizeof *cells), *rows[2] = {NULL, cells};
  struct level fine = {N, 0, cells};
  struct grid grid = {0, &fine, (struct level *)(uintptr_t)0x1230, {NULL, cells}};
  (void)argv;
#pragma acc enter data copyin(grid.fine->cells[0:N])
  advance(&grid, &fine, argc);
#pragma acc parallel loop
  for (int i = 0; i < N; i++) rows[argc][i] += 1000;
  if (cells[N - 1] != 0) return puts("a region wrote to host memory"), 1;
#pragma acc exit data copyout(grid.fine->cells[0:N])

#pragma acc parallel loop copy(grid.fine->cells[0:N])
  for (int i = 0; i < N; i++) grid.fine->cells[i] += 10000;

  for (int i = 0; i < N; i++)
    if (cells[i] != 11111) return printf("cells[%d] = %g\n", i, cells[i]), 1;
  if (fine.visits != 1 || fine.cells != cells || grid.fine != &fine || rows[1] != cells)
    return puts("a struct came back wrong"), 1;
  if (!in_pieces()) return puts("a struct that is mapped in pieces came back wrong"), 1;
  free(cells);
  puts("PASS");
  return 0;
}
