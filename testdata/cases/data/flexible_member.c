/* Writes to a flexible array member with no clause reach the host. */
#include <stdio.h>
#include <stdlib.h>
struct list { int n; int v[]; };
int main(void) {
  struct list *l = calloc(1, sizeof *l + 100 * sizeof(int));
#pragma acc parallel loop
  for (int i = 0; i < 100; i++) l->v[i] = 1;
  printf("expected 1, got %d\n", l->v[99]);
  int ok = l->v[99] == 1;
  puts(ok ? "PASS" : "FAIL");
  return !ok;
}
