/* Loops that were strip-mined by hand give the same results as one loop. Each runs on the host, then on the device. */
#include <stdio.h>
#include <string.h>
#define MIN(a, b) ((a) < (b) ? (a) : (b))
enum { N = 200, ROWS = 5 };
static int a[ROWS][N], on;

static void by_start(int n, int size) {
#pragma acc parallel loop gang if(on)
  for (int start = 0; start < n; start += size) { /* optimised: unblock */
    int end = MIN(start + size, n);
#pragma acc loop vector
    for (int i = start; i < end; i++) a[0][i] += i;
  }
}

/* Three blocks may stop short of n, or begin past it. */
static void by_number(int n, int size) {
  long sum = 0;
#pragma acc parallel loop gang reduction(+:sum) if(on)
  for (int block = 0; block <= 2; block++) /* optimised: unblock */
#pragma acc loop vector reduction(+:sum)
    for (int i = block * size + 1; i <= MIN((block + 1) * size, n); i++) {
      if (i % 5 == 0) continue;
      a[0][i] += i, sum += i;
    }
  a[1][0] = sum;
}

/* The last block runs past n. */
static void whole_blocks(int n, int size) {
#pragma acc parallel loop gang if(on)
  for (int start = 3; start < n; start += 8) /* optimised: unblock */
#pragma acc loop vector
    for (int i = start; i < start + 8; i++) a[0][i] += size;
}

static void recurrence(int n, int size) {
#pragma acc parallel loop if(on)
  for (int row = 0; row < ROWS; row++)
    for (int start = 1; start < n - 4; start += size) /* optimised: unblock */
      for (int i = start; i < MIN(start + size, n); i++) a[row][i] += a[row][i - 1] % 7;
}

static void leaves_block(int n, int size) {
#pragma acc parallel loop if(on)
  for (int row = 0; row < ROWS; row++)
    for (int start = 0; start < n; start += size)
      for (int i = start; i < MIN(start + size, n); i++) {
        if (i % 6 == row) break;
        a[row][i]++;
      }
}

static void uses_bounds(int n, int size) {
#pragma acc parallel loop if(on)
  for (int row = 0; row < ROWS; row++) {
    int end = -1, blocks = 0;
    for (int start = 0; start < n; start += size)
      for (int i = start; i < MIN(start + size, n); i++) a[row][i] += i - start;
    for (int start = 0; start < n; start += size) {
      end = MIN(start + size, n);
      for (int i = start; i < end; i++) a[row][i] *= 3;
    }
    for (int start = 0; start < n; start += size) {
      blocks++;
      for (int i = start; i < MIN(start + size, n); i++) a[row][i] ^= 5;
    }
    a[row][N - 1] = end * 1000 + blocks;
  }
}

static void counts_blocks(int n, int size) {
  int blocks = 0;
#pragma acc parallel loop gang reduction(+:blocks) if(on)
  for (int start = 0; start < n; start += size) {
    blocks++;
#pragma acc loop vector
    for (int i = start; i < MIN(start + size, n); i++) a[0][i]++;
  }
  a[1][0] = blocks;
}

static void collapsed(int n, int size) {
#pragma acc parallel loop gang collapse(2) if(on)
  for (int row = 0; row < ROWS; row++)
    for (int start = 0; start < n; start += size)
#pragma acc loop vector
      for (int i = start; i < MIN(start + size, n); i++) a[row][i] += row + i;
}

/* No block runs, and the start of the first would overflow. */
static void no_blocks(int n, int first) {
#pragma acc parallel loop gang if(on)
  for (int block = first; block < 0; block++)
#pragma acc loop vector
    for (int i = block * (1 << 20); i < MIN((block + 1) * (1 << 20), n); i++) a[0][i & 127] = -1;
}

static int differs(const char *name, void run(int, int), int n, int size) {
  static int want[ROWS][N];
  for (on = 0; on < 2; on++) {
    memcpy(want, a, sizeof a);
    for (int p = 0; p < ROWS * N; p++) a[p / N][p % N] = p % 11;
    run(n, size);
  }
  return memcmp(want, a, sizeof a) && printf("%s: n = %d, size = %d\n", name, n, size);
}
#define DIFFERS(run, size) differs(#run, run, lengths[l], size)

int main(void) {
  int lengths[] = {-3, 0, 1, 64, 150}, sizes[] = {1, 7, 64, 1 << 29}, failures = 0;
  for (int l = 0; l < 5; l++) {
    for (int s = 0; s < 4; s++) {
      int size = sizes[s];
      failures += DIFFERS(by_start, size) + DIFFERS(by_number, size) + DIFFERS(whole_blocks, size);
      failures += DIFFERS(recurrence, size) + DIFFERS(leaves_block, size) + DIFFERS(uses_bounds, size);
      failures += DIFFERS(counts_blocks, size) + DIFFERS(collapsed, size);
    }
    failures += DIFFERS(by_number, 0) + DIFFERS(by_number, -4) + DIFFERS(no_blocks, 4095);
  }
  return failures || puts("PASS") < 0;
}
