// On the cpu target, as on a GPU, a kernel may copy and compare a host address, but fails if it follows one.
// targets: cpu
// settings: gnu llvm
// stops-with: host_address.c:12: illegal address: `values` points to
#include <stdio.h>

struct list {
  double *values, *kept;
};

static double second(const double *values) {
  return values[1];
}

int main(void) {
  double data[2] = {1, 2}, got = 0;
  struct list list = {data, NULL};
#pragma acc serial copy(list)
  list.kept = list.values == list.kept ? NULL : &list.values[1];
  if (list.kept != data + 1) return puts("FAIL: the address changed"), 0;

#pragma acc serial copyin(list, list.values[0:2]) copyout(got)
  got = list.values[1];
  if (got != 2) return puts("FAIL: the attached member"), 0;

#pragma acc serial copyin(list) copyout(got)
  got = second(list.values);
  printf("FAIL: read %g from the host\n", got);
}
