// A pointer that each iteration sets before it uses it is private, and carries no dependence.
#include <stdio.h>

enum { N = 100 };

int main(void) {
  double a[N] = {0}, b[N] = {0}, t = 1, *p;
#pragma acc parallel loop // runs-in-parallel
  for (int i = 0; i < N; i++) {
    p = &a[i];
    *p += t;
  }
#pragma acc kernels loop independent copy(a, b) // runs-in-parallel
  for (int i = 0; i < N; i++) {
    if (i % 2)
      p = a + i;
    else
      p = b + i;
    p[0] = p[0] + t;
  }
#pragma acc parallel copy(a)
  {
    double *own;
#pragma acc loop gang // runs-in-parallel
    for (int j = 0; j < 10; j++) {
#pragma acc loop vector // runs-in-parallel
      for (int i = 0; i < 10; i++) {
        own = &a[10 * j + i];
        *own += t;
      }
    }
  }
  for (int i = 0; i < N; i++)
    if (a[i] != 2 + i % 2 || b[i] != 1 - i % 2) return 1;
  puts("PASS");
}
