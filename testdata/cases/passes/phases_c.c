/* A gang loop sees what an earlier one in its `parallel` region wrote, though the standard does not promise it.
 * accx-options: --allow unsynchronised-gangs
 */
#include <stdio.h>
#include <stdlib.h>

int main(void) {
  const int n = 3000;
  int *a = malloc(n * sizeof *a), *b = malloc(n * sizeof *b);
#pragma acc parallel create(a[0:n]) copyout(b[0:n])
  {
#pragma acc loop
    for (int i = 0; i < n; i++) a[i] = 3 * i;
#pragma acc loop
    for (int i = 0; i < n; i++) b[i] = a[n - 1 - i];
  }
  for (int i = 0; i < n; i++)
    if (b[i] != 3 * (n - 1 - i)) return 1;
  puts("PASS");
  return 0;
}
