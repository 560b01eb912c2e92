/* Pointers that a `for` steps beside its counter. Each loop runs on the host, then on the device. */
#include <stdio.h>
#include <string.h>
enum { ROWS = 40, WIDTH = 120 };
static int a[ROWS][WIDTH], on;

static void strided(int n, int stride) {
#pragma acc parallel loop if(on)
  for (int row = 0; row < ROWS; row++) {
    int *p = a[row] + 50, i, sum = 0;
    for (i = 0; i < n; i++, p += stride) sum += *p * i; /* optimised: inductions */
    a[row][0] = sum, a[row][1] = i, a[row][2] = p - a[row];
  }
}

static void short_loops(int n, int stride) {
#pragma acc parallel loop if(on)
  for (int row = 0; row < ROWS; row++) {
    int *p = a[row] + 50, at = 0, c = -1;
    for (long i = row % 3; i <= n; p += stride, ++i) /* optimised: inductions */
      for (c = 0; c < 3; c++) p[c] += p[c + 1] % 5 + i;
    for (int i = 0; i < n; i++, p -= stride)
      for (int d = 0; d < 2; d++) a[row][at++] += *p;
    a[row][WIDTH - 1] = c + 10 * at;
  }
}

/* The counter is stepped first, or in the middle of a trip. */
static void steps_early(int n, int stride) {
#pragma acc parallel loop if(on)
  for (int row = 0; row < ROWS; row++) {
    int *p = a[row] + 50, i = -2;
    while (i < n) { /* optimised: inductions */
      *p += i++;
      for (int c = 0; c < 2; c++) p[c] ^= i;
      p += stride;
    }
    a[row][0] = i;
  }
}

static void jumps(int n, int stride) {
#pragma acc parallel loop if(on)
  for (int row = 0; row < ROWS; row++) {
    int *p = a[row] + 50, *q = p, limit = n;
    for (int i = 0; i < n; i++, p += stride) {
      if (i % 3 == 1) continue;
      for (int c = 0; c < 3; c++) {
        if (p[c] > 8) break;
        p[c] += i;
      }
    }
    for (int i = 0; i < limit; i++, q += stride)
      for (int c = 0; c < 2; c++) limit -= q[c] == 3;
    a[row][0] = limit;
  }
}

int main(void) {
  void (*runs[])(int, int) = {strided, short_loops, steps_early, jumps};
  static int want[ROWS][WIDTH];
  int lengths[] = {-4, 0, 1, 12}, strides[] = {-3, 0, 1, 4}, failures = 0;
  for (int r = 0; r < 4; r++)
    for (int shape = 0; shape < 16; shape++) {
      for (on = 0; on < 2; on++) {
        memcpy(want, a, sizeof a);
        for (int p = 0; p < ROWS * WIDTH; p++) a[p / WIDTH][p % WIDTH] = p % 11;
        runs[r](lengths[shape / 4], strides[shape % 4]);
      }
      if (memcmp(want, a, sizeof a)) failures++, printf("loop %d, shape %d\n", r, shape);
    }
  return failures || puts("PASS") < 0;
}
