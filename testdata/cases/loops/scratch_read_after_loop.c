/* An inner loop leaves values in a work array, which the sequential loop around it then reads. */
#include <stdio.h>
int main(void) {
  double w[2], a[10] = {0}, d[10][8];
#pragma acc kernels
  for (int l = 1; l < 10; l++) {
    for (int i = 0; i < 8; i++) {
      w[0] = i;
      w[1] = l;
      d[l][i] = w[0] + w[1];
    }
    a[l] = a[l - 1] + w[0];
  }
  puts(a[9] == 63 && d[1][1] == 2 ? "PASS" : "FAIL");
}
