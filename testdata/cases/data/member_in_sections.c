/* A pointer member holds one address, so a kernel cannot reach two sections that were mapped apart through it. */
/* stops-with: points to sections that were mapped apart */
#include <stdio.h>
#include <stdlib.h>
int main(void) {
  struct { int *p; } s = {calloc(300, sizeof(int))};
#pragma acc parallel loop copyin(s.p[0:100]) copyout(s.p[200:100])
  for (int i = 0; i < 100; i++) s.p[200 + i] = s.p[i] + 1;
  printf("%d\n", s.p[299]);
}
