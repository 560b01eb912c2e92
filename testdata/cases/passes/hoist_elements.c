/* Array elements in loop bounds are read at launch, and must have the value that the kernel would have read.
   It needs separate device memory. */
#include <openacc.h>
#include <stdio.h>

static int failures;
static const short shapes[2][3] = {{2, 3, 4}, {5, 6, 7}};

static void expect(const char *what, long got, long want) {
  if (got != want) printf("FAIL: %s: %ld, not %ld\n", what, got, want), failures++;
}

static long points(const int *lo, const int hi[2]) {
  long total = 0;
#pragma acc parallel loop collapse(2) reduction(+ : total) /* optimised: hoist-elements */
  for (int j = lo[1]; j <= hi[1]; j++)
    for (int i = lo[0]; i <= hi[0]; i++) total++;
  return total;
}

static long points_on_device(const int *n) {
  long total = 0;
#pragma acc parallel loop collapse(2) reduction(+ : total) deviceptr(n) /* optimised: hoist-elements */
  for (int j = 0; j < n[1]; j++)
    for (int i = 0; i < n[0]; i++) total++;
  return total;
}

static long points_if(int is_wanted, const int *n, int at) {
  long total = 0;
#pragma acc parallel loop reduction(+ : total) present(n[0 : 2])
  for (int j = 0; j < 3; j++)
    if (is_wanted)
      for (int i = 0; i < n[at]; i++) total++;
  return total;
}

static long points_after_store(int *n, int *same) {
  long total = 0;
#pragma acc kernels present(n[0 : 2], same[0 : 2])
  {
    same[1] = 4;
    for (int j = 0; j < n[1]; j++)
      for (int i = 0; i < n[0]; i++) total++;
  }
  return total;
}

static long points_past_declared_size(int n[2], int selected) {
  long total = 0;
#pragma acc parallel loop reduction(+ : total) copyin(n[0 : 4])
  for (int j = 0; j < n[3]; j++)
    for (int i = 0; i < n[selected]; i++) total++;
  return total;
}

static long points_of_no_rows(int rows, const int *lengths) {
  long total = 0;
#pragma acc parallel loop reduction(+ : total) present(lengths[0 : rows])
  for (int j = 0; j < rows; j++)
#pragma acc loop reduction(+ : total)
    for (int i = 0; i < lengths[0] / rows; i++) total++;
  return total;
}

int main(void) {
  int lo[] = {-1, 2}, hi[] = {3, 4};
  expect("pointers", points(lo, hi), 15);
#pragma acc data copyin(hi)
  {
    hi[0] = hi[1] = 0;
    expect("the device's copy", points(lo, hi), 15);
    expect("a device address", points_on_device(acc_deviceptr(hi)), 12);
    expect("an element that is never read", points_if(0, hi, 1 << 30) + points_if(1, hi, 1), 12);
    hi[0] = 3;
#pragma acc serial present(hi)
    hi[1] = 9;
    expect("a store through another pointer", points_after_store(hi, hi), 12);
  }

  expect("no rows", points_of_no_rows(0, NULL), 0);
  expect("a nominal size", points_past_declared_size((int[]){1, 2, 3, 4}, 2), 12);
  expect("a loop that never starts", points_past_declared_size((int[]){1, 2, 3, 0}, 2000000000), 0);

  long total = 0;
  for (size_t level = 0; level < 2; level++) {
#pragma acc parallel loop collapse(2) reduction(+ : total) /* optimised: hoist-elements */
    for (int j = 0; j < shapes[level][2]; j++)
      for (int i = 0; i < shapes[level][0]; i++) total += shapes[level][j % 3];
  }
  expect("two subscripts", total, 2 * 11 + 5 * 41);
  if (!failures) puts("PASS");
}
