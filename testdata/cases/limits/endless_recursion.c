// Recursion that outruns the stack is a clear error.
// stops-with: the recursion is too deep
#include <stdio.h>

static int descend(int n, int seed) {
  int kept[4] = {seed, n, seed + n, 1};
  return n == 0 ? seed : kept[descend(n - 1, seed + 1) & 3];
}

int main(int argc, char **argv) {
  int got[64], depth = 1000000 + (argv[argc] != 0);
#pragma acc parallel loop copyout(got)
  for (int i = 0; i < 64; i++) got[i] = descend(depth, i);
  printf("%d\n", got[1]);
}
