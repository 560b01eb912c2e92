/* Variable-length work arrays leave the host's stack, however they are declared. Each function runs on the host too. */
#include <stdint.h>
#include <stdio.h>
static int on, calls;

static int counted(int n) { return calls++, n; }

/* Each bound is evaluated once, and in order. */
static long declarators(int n, int m) {
  typedef short row[m];
  long total = 0;
  int first[counted(n)][m++], k = n + 1, *length = &k, second[(*length)++]; /* optimised: work-arrays */
  row rows[k], spare[counted(n)];                                           /* optimised: work-arrays */
#pragma acc data create(first, second[:], rows, spare) if(on)
  {
#pragma acc parallel loop if(on)
    for (int i = 0; i < n; i++) first[i][m - 2] = second[i + 1] = rows[i + 2][0] = spare[i][0] = i;
#pragma acc parallel loop reduction(+:total) if(on)
    for (int i = 0; i < n; i++) total += first[i][m - 2] + second[i + 1] + rows[i + 2][0] + sizeof first[0];
  }
  return total + 100 * k + 1000 * m;
}

static long shadowed(int n, int m) {
  long total = 0;
  int work[n], twice[n]; /* optimised: work-arrays */
#pragma acc data create(work, twice) if(on)
  {
#pragma acc parallel loop if(on)
    for (int i = 0; i < n; i++) work[i] = twice[i] = i;
    int twice[n + 7];
#pragma acc parallel loop create(twice) reduction(+:total) if(on)
    for (int i = 0; i < n; i++) {
      twice[i + 7] = work[i];
      int work[m];
      work[m - 1] = 2;
      total += work[m - 1] * twice[i + 7];
    }
  }
  return total;
}

/* The host's vector instructions rely on the alignment of the element type. */
static long misaligned(int n) {
  long offsets = 0;
  struct { _Alignas(64) double values[8]; } cells[n]; /* optimised: work-arrays */
#pragma acc parallel loop create(cells) reduction(+:offsets) if(on)
  for (int i = 0; i < n; i++) {
    volatile uintptr_t address = (uintptr_t)&cells[i];
    offsets += address % 64;
  }
  return offsets;
}

int main(void) {
  for (on = 0; on < 2; on++) {
    for (int n = 0; n < 10; n += 3) {
      calls = 0;
      if (declarators(n, 3) != 3 * n * (n - 1) / 2 + 12 * n + 100 * (n + 2) + 4000 || calls != 2) return puts("declarators"), 1;
      if (shadowed(n, 3) != n * (n - 1)) return puts("shadowed"), 1;
    }
    if (misaligned(10000)) return puts("misaligned"), 1;
  }
  puts("PASS");
}
