// An inner loop runs all of its trips, even if its bound is capped by INT_MAX to mean "no limit".
#include <limits.h>
#include <stdio.h>

volatile int no_limit = INT_MAX;

int main(void) {
  int a[8][8] = {0}, cap = no_limit, count = 0;
#pragma acc parallel loop gang
  for (int j = 0; j < 8; j++) {
#pragma acc loop vector
    for (int i = 0; i <= (j < cap ? j : cap); i++) a[j][i] += 1;
  }
  for (int j = 0; j < 8; j++)
    for (int i = 0; i < 8; i++) count += a[j][i];
  if (count != 36) return printf("FAIL: %d\n", count), 1;
  puts("PASS");
}
