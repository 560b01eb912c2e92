#include <stdio.h>

#pragma acc routine seq
int is_odd(int n);

#pragma acc routine seq
int is_even(int n) { return n == 0 ? 1 : (is_odd(n - 1) * 3 + n) % 1000; }

#pragma acc routine seq
long window(int n, int seed) {
  if (n == 0) return puts("PASS"), 0;
  double values[n];
  long table[5000] = {7, 8}, total = 0;
  for (int k = 0; k < n; k++) values[k] = (seed + k) % 17;
  for (int k = 0; k < n; k++) total += (long)values[n - 1 - k] * k + table[(seed + k) % 5000];
  return total;
}
