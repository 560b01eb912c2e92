/* Passes that reshape loops keep to C's rules for narrowing, for wrapping, and for a division that never happens. */
#include <stdio.h>

enum { N = 300 };
static long a[N], b[N];

static void narrowed_bound(int n) {
#pragma acc kernels
  {
    for (int i = 0; i < n; i++) a[i] = 1;
    for (int i = 0; i < (unsigned char)n; i++) b[i] = a[i];
  }
}

static void truncated_bound(long n) {
#pragma acc kernels
  {
    for (long i = 0; i < (int)n; i++) a[i] = 2;
    for (long i = 0; i < n; i++) b[i] = a[i];
  }
}

static void wide_divisor(int total, long n) {
#pragma acc parallel loop
  for (int p = 0; p < total; p++) a[p] = p / n + p % n;
}

static void product(size_t total, size_t n, size_t m) {
#pragma acc parallel loop
  for (size_t p = 0; p < total; p++) a[p] = p / n + p % n + p / (n * m);
}

static void narrow_product(unsigned total, unsigned n, unsigned m) {
#pragma acc parallel loop
  for (unsigned p = 0; p < total; p++) a[p] = p / n + p % n + p / (n * m);
}

int main(void) {
  narrowed_bound(N);
  wide_divisor(0, 1L << 32);
  if (a[100] != 1 || b[43] != 1 || b[44] != 0) return 1;
  product(60, 6, 3074457345618258603); /* six times this wraps to 2 */
  if (a[59] != 9 + 5 + 29) return 2;
  product(60, 6, 2);
  if (a[59] != 9 + 5 + 4) return 3;
  narrow_product(60, 6, 715827883); /* so does this, in 32 bits */
  if (a[59] != 9 + 5 + 29) return 4;
  narrow_product(60, 6, 2);
  if (a[59] != 9 + 5 + 4) return 5;
  truncated_bound(10 - (1L << 32));
  if (a[9] != 2 || b[9] != 1) return 6;
  puts("PASS");
}
