/* A region that may use only rows past a parameter's declared size stops, though another name has copied its start. */
/* stops-with: `rows` is not present on the device */
#include <stdio.h>
static void add(int n, int first[1], int rows[4][8], const int *column) {
#pragma acc parallel loop copyin(column[0:n])
  for (int i = 0; i < n; i++) first[i] += rows[8][column[i] % 5];
}
int main(void) {
  int a[96] = {[66] = 3};
  add(2, a, (void *)a, (int[]){2, 2});
  printf("%d\n", a[0]);
}
