// A scalar with no clause is firstprivate, so each gang sums its own iterations into its own copy.
#include <stdio.h>

int main(void) {
  int total[1] = {0}, part;
#pragma acc parallel num_gangs(4) copy(total)
  {
    part = 0;
#pragma acc loop gang
    for (int i = 0; i < 100; i++) part += i;
#pragma acc atomic
    total[0] += part;
  }
  if (total[0] != 4950) return printf("FAIL: %d\n", total[0]), 1;
  puts("PASS");
}
