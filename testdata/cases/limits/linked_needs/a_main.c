// Routines in other files get the arena, the stack and the output that they need, though their caller cannot see it.
#include <stdio.h>

#pragma acc routine seq
int is_even(int n);
#pragma acc routine seq
long window(int n, int seed);

enum { N = 20000 };

int main(void) {
  static long got[N];
#pragma acc parallel loop copyout(got)
  for (int i = 0; i < N; i++) got[i] = window(i % 1000 ? 300 : 50000, i) + is_even(i % 301);
  for (int i = 0; i < N; i++)
    if (got[i] != window(i % 1000 ? 300 : 50000, i) + is_even(i % 301)) return printf("FAIL at %d\n", i), 1;
#pragma acc serial
  window(0, 0);
}
