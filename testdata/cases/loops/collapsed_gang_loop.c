// A collapsed gang loop with no inner vector loop may share a region with a loop that uses lanes.
#include <stdio.h>

int main(void) {
  int a[6][5] = {0}, b[100] = {0};
#pragma acc parallel num_gangs(4) copy(a, b)
  {
#pragma acc loop gang vector
    for (int i = 0; i < 100; i++) b[i] += 1;
#pragma acc loop gang collapse(2)
    for (int k = 0; k < 6; k++)
      for (int j = 0; j < 5; j++) a[k][j] += 1;
  }
  for (int k = 0; k < 6; k++)
    for (int j = 0; j < 5; j++)
      if (a[k][j] != 1 || b[k] != 1) return puts("FAIL"), 1;
  puts("PASS");
}
