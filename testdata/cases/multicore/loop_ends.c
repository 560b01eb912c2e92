/* A threaded loop makes C's first test, and leaves its indices as C does even if it has no iterations. */
#include <stddef.h>
#include <stdio.h>

static int failures, a[40][40][4];
#define CHECK(condition) (void)((condition) || (printf("line %d: %s\n", __LINE__, #condition), failures++))

static void indices(int zero) {
  int i = -1, j = -1, k = -1;
#pragma acc kernels
  for (i = zero + 7; i < 0; i++)
    for (j = 0; j < 5; j++) a[i][j][0] = 1;
  CHECK(i == 7 && j == -1);
#pragma acc kernels
  for (i = zero + 3; i >= 9; i -= 2) a[i][0][0] = 1;
  CHECK(i == 3);
#pragma acc kernels
  for (i = 0; i < 40; i++)
    for (j = 2; j < zero; j++)
      for (k = 0; k < 4; k++) a[i][j][k] = 1;
  CHECK(i == 40 && j == 2 && k == -1);
#pragma acc kernels
  if (zero == 0)
    for (i = 40; i < zero + 40; i++) a[i][0][0] = 1;
  else
    k = 5;
  CHECK(i == 40 && k == -1);
#pragma acc kernels
  {
#pragma acc loop independent
    for (i = 0; i < 9 + zero; i++) a[i][0][0] = 1;
    a[0][0][1] = i;
  }
  CHECK(a[0][0][1] == 9);
  i = 30;
#pragma acc kernels
  for (i = 0; i < 20; i++) a[i][0][0] = 2;
  CHECK(i == 20);
#pragma acc kernels
  for (int row = k++; row < 0; row++) a[row + 1][0][0] = 3;
  CHECK(k == 0);
}

static void comparisons(int zero) {
  size_t ten = 10 + zero;
  long negative = zero - 1, far = zero - 0xfffffff0L;
  int trips = 0;
#pragma acc parallel loop reduction(+ : trips)
  for (int i = zero - 2; i < ten; i++) trips++;
#pragma acc parallel loop reduction(+ : trips)
  for (unsigned i = 0; negative > i; i++) trips++;
#pragma acc parallel loop reduction(+ : trips)
  for (int i = 0; i <= far; i++) trips++;
#pragma acc parallel loop reduction(+ : trips)
  for (unsigned char i = 0; i < zero - 3; i++) trips++;
  CHECK(trips == 0);
#pragma acc parallel loop reduction(+ : trips)
  for (int i = zero + 2; i < ten; i++) trips++;
  CHECK(trips == 8);
}

int main(int argc, char **argv) {
  (void)argv;
  indices(argc - 1);
  comparisons(argc - 1);
  puts(failures ? "FAIL" : "PASS");
  return failures;
}
