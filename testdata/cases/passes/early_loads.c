/* Loads that move ahead of earlier trips stay behind their own guards and their own trip's stores. The arrays are long
   enough for a thread to take several trips, and end in a part of a block. */
#include <stdio.h>
#include <stdlib.h>

enum { N = 2200003, BINS = 64 };

static long wrong;

static void overwrite(int *out, const int *in, int *seen) {
#pragma acc parallel loop present(out[0 : N], in[0 : N], seen[0 : N]) /* optimised: early-loads */
  for (int i = 0; i < N; i++) {
    if (in[i] % 3) {
      out[i] = -i;
      seen[i] = in[i];
    }
  }
}

int main(void) {
  int *a = malloc(N * sizeof *a), *at = malloc(N * sizeof *at), *b = calloc(N, sizeof *b), count[BINS] = {0};
  for (int i = 0; i < N; i++) a[i] = i % 1000, at[i] = i % 5 ? N - 1 - i : -1000000000;

#pragma acc data copyin(at[0 : N]) copy(a[0 : N], b[0 : N])
  {
#pragma acc parallel loop copy(count) /* optimised: early-loads */
    for (int i = 0; i < N; i++) {
      const int from = at[i];
      if (from >= 0) {
        int bin = a[from];
        if (bin == 7) continue;
        bin %= BINS;
#pragma acc atomic
        count[bin]++;
      }
    }
    overwrite(a, a, b);
  }

  for (int i = 0; i < N; i++) {
    if (at[i] >= 0 && at[i] % 1000 != 7) count[at[i] % 1000 % BINS]--;
    wrong += b[i] != (i % 1000 % 3 ? -i : 0);
  }
  for (int bin = 0; bin < BINS; bin++) wrong += count[bin] != 0;
  puts(wrong ? "FAIL" : "PASS");
}
