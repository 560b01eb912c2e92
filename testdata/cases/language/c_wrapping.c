/* Under -fwrapv, signed overflow wraps on the device too.
 * compiler-flags: -fwrapv
 */
#include <limits.h>
#include <stdio.h>

enum { N = 500 };

static int overflows(long value, long step) { return value + step < value; }

int main(void) {
  int found[N], total = 0;
#pragma acc parallel loop reduction(+ : total) copyout(found)
  for (int i = 0; i < N; i++) {
    int near = INT_MAX - i;
    found[i] = (near + 250 < near) + 2 * (near * 2 / 2 != near) + 4 * overflows(LONG_MAX - i, 100);
    total += found[i];
  }
  for (int i = 0; i < N; i++)
    if (found[i] != (i < 250) + 2 + 4 * (i < 100)) return 1;
  if (total != 250 + 2 * N + 400) return 2;
  puts("PASS");
  return 0;
}
