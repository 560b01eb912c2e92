// A window that is clamped to an array's ends with `?:` has a footprint.
#include <stdio.h>
static void smooth(int n, const double *x, double *y) {
#pragma acc parallel loop
  for (int i = 0; i < n; i++) {
    int first = i - 1 < 0 ? 0 : i - 1, last = i + 1 > n - 1 ? n - 1 : i + 1;
    y[i] = 0;
    for (int j = first; j <= last; j++) y[i] += x[j];
  }
}
static void widen(int n, const double *x, double *y) {
#pragma acc parallel loop
  for (int i = 0; i < n; i++)
    for (int j = i > 0 ? i - 1 : 0; j < (i + 2 <= n ? i + 2 : n); j++) y[i] += x[j];
}
int main(void) {
  double x[3] = {0, 1, 3}, y[3];
  smooth(3, x, y);
  widen(3, x, y);
  puts(y[0] == 2 && y[1] == 8 && y[2] == 8 ? "PASS" : "FAIL");
}
