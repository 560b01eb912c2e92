// In `kernels`, a gang loop ends before the next statement starts, even if the loop around both is independent.
#include <stdio.h>

int a[20][300], c[20][300], sums[20];

int main(void) {
#pragma acc kernels
  for (int j = 0; j < 20; j++) {
    int sum = 0;
#pragma acc loop gang(4) vector(32) reduction(+ : sum)
    for (int i = 0; i < 300; i++) sum += i;
    sums[j] = sum;
  }
  int is_summed = sums[0] == 44850 && sums[19] == 44850;
  if (!is_summed) puts("FAIL: a reduction");

#pragma acc kernels num_gangs(3)
  for (int j = 0; j < 20; j++) {
#pragma acc loop gang
    for (int i = 0; i < 300; i++) a[j][i] = i;
#pragma acc loop gang
    for (int i = 0; i < 300; i++) c[j][i] = a[j][299 - i];
  }
  for (int i = 0; i < 300; i++)
    if (c[7][i] != 299 - i) return puts("FAIL: two gang loops"), 1;
  if (!is_summed) return 1;
  puts("PASS");
}
