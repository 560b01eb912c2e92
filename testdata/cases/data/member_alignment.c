/* A struct of which only some members are on the device keeps its alignment there, which wide loads rely on. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#define N 1000

struct record {
  int count;
  float values[N];
  int last;
  double scale;
};

int main(void) {
  struct record *p = calloc(1, sizeof *p);
  uintptr_t addresses[2];
  for (int i = 0; i < N; i++) p->values[i] = i;
  p->scale = 2;

#pragma acc data copy(p->values[0:N])
#pragma acc parallel loop copy(addresses)
  for (int i = 0; i < N / 2 - 1; i++) {
    p->values[2 * i + 1] += p->values[2 * i + 2];
    if (i == 0) addresses[0] = (uintptr_t)&p->values[1];
  }

  /* These two mappings are joined for the region. */
#pragma acc enter data copyin(p->last)
#pragma acc enter data copyin(p->scale)
#pragma acc serial copy(addresses)
  {
    p->last = (int)(3 * p->scale);
    addresses[1] = (uintptr_t)&p->scale;
  }
#pragma acc exit data copyout(p->last, p->scale)

  int ok = (addresses[0] | addresses[1]) % _Alignof(struct record) == 0 && p->values[997] == 997 + 998 && p->last == 6;
  free(p);
  puts(ok ? "PASS" : "FAIL");
  return !ok;
}
