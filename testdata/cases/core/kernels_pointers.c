/* Loops over bare pointers: the elements that they touch are copied with no clause, and a loop whose
   pointers turn out to overlap runs in order. */
#include <stdio.h>
#include <stdlib.h>
enum { N = 1009, ROWS = 7 };

static void shift_add(int n, const int *from, int *to) {
#pragma acc kernels
  for (int i = 0; i < n; i++) to[i] = from[i] + 1;
}

static void rows(int m, int n, const int *from, int *to) {
#pragma acc parallel loop
  for (int j = 0; j < m; j++)
    for (int i = 0; i < n; i++) to[j * N + i] = from[j * N + i] + j;
}

/* The part to copy is found through the variable that holds the subscript. */
static void mark(int m, int n, int *cells) {
#pragma acc parallel loop collapse(2)
  for (int j = 0; j < m; j++)
    for (int i = 0; i < n; i++) {
      const int at = j * n + i;
      cells[at] = at;
    }
}

int main(void) {
  int *a = calloc(ROWS * N, sizeof *a), *b = calloc(ROWS * N, sizeof *b), stop;
  shift_add(N, a, b);
  for (int i = 0; i <= N; i++)
    if (b[i] != (i < N)) return printf("apart: b[%d] = %d\n", i, b[i]), 1;
#pragma acc data copy(a[0:ROWS * N])
  {
    shift_add(N - 1, a, a + 1);
    rows(ROWS, N - 1, a, a + 1);
  }
  for (int j = 0; j < ROWS; j++)
    for (int i = 0; i < N; i++)
      if (a[j * N + i] != i * j) return printf("overlapping: a[%d][%d] = %d\n", j, i, a[j * N + i]), 1;
#pragma acc kernels copyin(a[0:ROWS * N])
  for (stop = 0; stop < ROWS * N; stop++)
    if (a[stop] == 5) break;
  if (stop != N + 5) return printf("index after break: %d\n", stop), 1;
  mark(ROWS, N, b);
  if (b[ROWS * N - 1] != ROWS * N - 1) return puts("the last cell was not copied back"), 1;
  puts("PASS");
  return 0;
}
