/* A large work array that only the device uses leaves the host's stack, and means the same to the code that uses it. */
#include <stdio.h>

#define ROWS (1 << 7)
enum { COLUMNS = 1 << 12, USED = 5 };

__attribute__((noinline)) static long smooth(int on_device, int start) {
  long total = 0;
  double small[USED], work[ROWS + 1][COLUMNS], weight = 2; /* optimised: work-arrays */
  if (start < 0) return 0;
#pragma acc data create(work, small) if (on_device)
  {
#pragma acc parallel loop if (on_device)
    for (int i = 0; i < USED; i++) work[ROWS - i][7] = small[i] = start + i;
#pragma acc parallel loop reduction(+ : total) present(work) if (on_device)
    for (int i = 0; i < USED; i++) total += weight * work[ROWS - i][7] + small[i] + sizeof work[0];
  }
  return total;
}

__attribute__((noinline)) static long measured(int on_device) {
  char work[5 << 20];
  long size = 0;
#pragma acc serial create(work) copy(size) if (on_device)
  work[0] = 1, size = sizeof work + work[0];
  return size;
}

__attribute__((noinline)) static long variable_length(int on_device, int rows, int columns) {
  long total = 0;
  int plane[rows][columns], pair[2][columns]; /* optimised: work-arrays */
  int copied[rows];
  rows = columns = USED;
#pragma acc data create(plane, pair) copyout(copied) if (on_device)
  {
#pragma acc parallel loop if (on_device)
    for (int i = 0; i < rows; i++) plane[2 * i][i] = pair[1][i] = copied[2 * i] = i;
#pragma acc parallel loop reduction(+ : total) present(plane[1:]) if (on_device)
    for (int i = 1; i < rows; i++) total += plane[2 * i][i] + pair[1][i] + copied[2 * i];
  }
  return total;
}

int main(void) {
  const long wanted = 3 * 15 + USED * COLUMNS * sizeof(double);
  for (int on_device = 0; on_device < 2; on_device++)
    if (smooth(on_device, 1) != wanted || smooth(on_device, -1) || measured(on_device) != (5 << 20) + 1) return 1;
  if (variable_length(0, 9, 1 << 10) != 30 || variable_length(1, 9, 1 << 10) != 30) return 1;
  puts("PASS");
}
