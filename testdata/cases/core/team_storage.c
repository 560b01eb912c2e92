/* What a gang or worker owns is shared by its lanes: arrays small, large and sized at run time, a flag that one
   lane sets, a counter, and a scalar that a vector routine fills in. */
#include <stdio.h>
enum { GANGS = 9, WORKERS = 5, N = 77, LARGE = 6000 };

#pragma acc routine vector
static void add_up(int n, const int *values, int *total) {
  int sum = 0;
  if (n == 0) return;
#pragma acc loop vector reduction(+:sum)
  for (int i = 0; i < n; i++) sum += values[i];
  *total = sum;
}

int main(void) {
  int got[GANGS][WORKERS], seen[GANGS], n = N;
#pragma acc parallel loop gang num_workers(3) vector_length(16) copyout(got, seen)
  for (int g = 0; g < GANGS; g++) {
    int large[LARGE], count = 0, flag = -1;
#pragma acc loop worker vector
    for (int i = 0; i < LARGE; i++) {
      large[i] = g + i;
      if (i == 100 * g) flag = i;
      if (i % 1000 == 0) {
#pragma acc atomic
        count++;
      }
    }
#pragma acc loop worker
    for (int w = 0; w < WORKERS; w++) {
      int row[n], own[w + 1], total = -1;
#pragma acc loop vector
      for (int i = 0; i < n; i++) row[i] = large[LARGE - 1 - i] + w;
#pragma acc loop vector
      for (int i = 0; i <= w; i++) own[i] = row[n - 1 - i];
      add_up(w, own, &total);
      got[g][w] = total + flag;
    }
    seen[g] = count;
  }
  for (int g = 0; g < GANGS; g++)
    for (int w = 0; w < WORKERS; w++) {
      int want = w ? w * (g + LARGE - N + w) + w * (w - 1) / 2 : -1;
      if (got[g][w] != want + 100 * g || seen[g] != 6) return printf("gang %d, worker %d: %d\n", g, w, got[g][w]), 1;
    }
  puts("PASS");
  return 0;
}
