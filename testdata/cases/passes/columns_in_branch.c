/* Vector loops that are all under one condition become one, unless the code around the branch could tell. */
#include <stdio.h>
#include <string.h>
enum { WIDTH = 40, BLOCKS = 7 };
static int on, a[BLOCKS][WIDTH + 1], b[BLOCKS][WIDTH + 1];

#pragma acc routine vector
static void physics(int n, int *from, int *to, int scale) {
  int flux[WIDTH];
#pragma acc loop vector /* optimised: columns */
  for (int i = 0; i < n; i++) flux[i] = from[i] * scale, from[i]++;
#pragma acc loop vector
  for (int i = 0; i < n; i++) to[i] += flux[i];
}

static void around(int n) {
#pragma acc parallel loop gang if(on)
  for (int k = 0; k < BLOCKS; k++) {
    int scale = a[k][2]++;
    if (k % 3 == 0) scale = -1;
    else physics(n, a[k], b[k], scale);
    b[k][WIDTH] = scale + b[k][n / 2];
  }
}

/* The pointer that the second loop reads is set before the branch, and leads to the next column. */
static void shifted_pointer(int n) {
#pragma acc parallel loop gang if(on)
  for (int k = 0; k < BLOCKS; k++) {
    const int *next = k % 2 ? &a[k][1] : &a[k][0];
    if (k != 2) {
#pragma acc loop vector
      for (int i = 0; i < n; i++) a[k][i] = i * k;
#pragma acc loop vector
      for (int i = 0; i < n; i++) b[k][i] = next[i];
    }
  }
}

/* The code between the loops stores through a pointer that is set before the branch. */
static void stores_between(int n) {
#pragma acc parallel loop gang if(on)
  for (int k = 0; k < BLOCKS; k++) {
    int calls = 0, *counter = k % 2 ? &calls : &b[k][WIDTH];
    if (k != 2) {
#pragma acc loop vector
      for (int i = 0; i < n; i++) a[k][i]++;
      ++*counter;
#pragma acc loop vector
      for (int i = 0; i < n; i++) b[k][i] += a[k][i];
    }
    a[k][WIDTH] = calls;
  }
}

static void outer_locals(int n) {
#pragma acc parallel loop gang if(on)
  for (int k = 0; k < BLOCKS; k++) {
    int work[WIDTH + 1], *same = work, shift = k % 2;
    work[n] = 0;
    if (k != 2) {
#pragma acc loop vector
      for (int i = 0; i < n; i++) same[i] = a[k][i] + 1;
#pragma acc loop vector
      for (int i = 0; i < n; i++) b[k][i] = work[i + shift];
    }
  }
}

static void leaves_early(int n) {
#pragma acc parallel loop gang if(on)
  for (int k = 0; k < BLOCKS; k++) {
    int total = 5;
    if (k != 2) {
      int work[WIDTH];
#pragma acc loop vector
      for (int i = 0; i < n; i++) work[i] = a[k][i]++;
#pragma acc loop vector reduction(+:total)
      for (int i = 0; i < n; i++) total += work[i];
      if (k == 4) continue;
    }
    b[k][0] = total;
  }
}

int main(void) {
  void (*runs[])(int) = {around, shifted_pointer, stores_between, outer_locals, leaves_early};
  int results[2][2][BLOCKS][WIDTH + 1], failures = 0;
  for (int r = 0; r < 5; r++)
    for (int n = 0; n <= WIDTH; n += 20) {
      for (on = 0; on < 2; on++) {
        for (int k = 0; k < BLOCKS; k++)
          for (int i = 0; i <= WIDTH; i++) a[k][i] = (k + i) % 7, b[k][i] = i % 3;
        runs[r](n);
        memcpy(results[on][0], a, sizeof a), memcpy(results[on][1], b, sizeof b);
      }
      if (memcmp(results[0], results[1], sizeof results[0])) failures++, printf("function %d differs with %d columns\n", r, n);
    }
  return failures || puts("PASS") < 0;
}
