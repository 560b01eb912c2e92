/* A flexible member whose extent the region does not show is not copied by guesswork. */
/* stops-with: the region does not show how much of it is needed */
#include <stdio.h>
#include <stdlib.h>
struct list { int n; int v[]; };
int main(void) {
  struct list *l = calloc(1, sizeof *l + 100 * sizeof(int));
  l->n = 100;
#pragma acc parallel loop copy(l[0:1])
  for (int i = 0; i < l->n; i++) l->v[i] = 1;
  printf("%d\n", l->v[99]);
}
