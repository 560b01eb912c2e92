/* Loops that step pointers and counters by hand run the same trips, and leave the same values, once they are counted. */
#include <stddef.h>
#include <stdio.h>

enum { ROWS = 40, LONGEST = 9, N = ROWS * LONGEST, FORMS = 14 };
static double a[N + 2];
static int first[ROWS + 1];

/* Each form gives a sum, and the values that its loop has left. */
#define FORMS_OF_ROW(out)                                                                      \
  const int begin = first[row], end = first[row + 1];                                          \
  const double *p = a + begin, *q;                                                             \
  double sum = 0;                                                                              \
  int n = end - begin, k;                                                                      \
  size_t left = n;                                                                             \
  while (n--) sum += *p++;                                                                     \
  out[0] = sum + 1000 * n + 0.5 * (p - a);                                                     \
  for (sum = 0, n = end - begin + 1, p = a + end; --n > 0;) sum = 2 * sum + *--p;              \
  out[1] = sum + 1000 * n + 0.5 * (p - a);                                                     \
  for (sum = 0, k = begin; k < end;) sum += a[k++];                                            \
  out[2] = sum + 0.5 * k;                                                                      \
  for (sum = 0, k = begin + 3; end >= k;) k++, sum += a[k];                                    \
  out[3] = sum + 0.5 * k;                                                                      \
  for (sum = 0, p = a + begin, q = a + end; p != q;) sum += *p++;                              \
  out[4] = sum + 0.5 * (p - a);                                                                \
  for (sum = 0; left-- > 0;) sum = 2 * sum + a[begin + left];                                  \
  out[5] = sum + (left == (size_t)-1);                                                         \
  sum = 0, p = a, k = 5;                                                                       \
  for (int j = begin; j < end; j++) sum += *p * k, p += row % 4, k -= 2, sum += *p;            \
  out[6] = sum + 1000 * k + 0.5 * (p - a);                                                     \
  for (sum = 0, k = begin, n = end; k < n;) sum += a[k++], n -= a[k] > 8;                      \
  out[7] = sum + 0.5 * k;                                                                      \
  for (sum = 0, k = begin; k < end;) {                                                         \
    if (a[k] > 9) break;                                                                       \
    sum += a[k++];                                                                             \
  }                                                                                            \
  out[8] = sum + 0.5 * k;                                                                      \
  for (sum = 0, k = begin; k < end;) {                                                         \
    if (a[k] > 6) k++;                                                                         \
    sum += a[k++];                                                                             \
  }                                                                                            \
  out[9] = sum + 0.5 * k;                                                                      \
  sum = 0, k = begin;                                                                          \
  do sum += a[k++];                                                                            \
  while (k < end);                                                                             \
  out[10] = sum + 0.5 * k;                                                                     \
  for (sum = 0, k = end; !(k <= begin + 2);) sum = 2 * sum + a[--k];                           \
  out[11] = sum + 0.5 * k;                                                                     \
  for (sum = 0, left = end - begin; --left != (size_t)-1;) sum = 2 * sum + a[begin + left];    \
  out[12] = sum;                                                                               \
  sum = 0, p = a + begin;                                                                      \
  for (int j = begin + 4; j < end; j++) sum += *p++;                                           \
  out[13] = sum + 0.5 * (p - a)

int main(void) {
  double got[ROWS][FORMS], want[FORMS], sums[ROWS];
  for (int i = 0; i < N + 2; i++) a[i] = i * 7 % 11;
  for (int row = 0; row < ROWS; row++) first[row + 1] = first[row] + row * 5 % LONGEST;

#pragma acc parallel loop copyin(a, first)
  for (int row = 0; row < ROWS; row++) {
    FORMS_OF_ROW(got[row]); /* optimised: inductions */
  }

#pragma acc parallel loop copyin(a, first)
  for (int row = 0; row < ROWS; row++) {
    const double *p = a + first[row];
    double sum = 0;
    int n = first[row + 1] - first[row];
    while (n--) sum += *p++; /* optimised: share-terms */
    sums[row] = sum;
  }

  for (int row = 0; row < ROWS; row++) {
    FORMS_OF_ROW(want);
    for (int form = 0; form < FORMS; form++)
      if (got[row][form] != want[form]) return printf("FAIL: form %d of row %d\n", form, row), 1;
    for (k = begin; k < end; k++) sums[row] -= a[k];
    if (sums[row] != 0) return printf("FAIL: the sum of row %d\n", row), 1;
  }
  puts("PASS");
}
