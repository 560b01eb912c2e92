/* Neighbouring nests of a `kernels` region that share no data run as one, if they have the same points. */
#include <stdio.h>
enum { N = 300 };
static int on, a[N], b[N], c[N], d[N];

static long reductions(int n, int m) {
  int sum = 3, most = -1;
#pragma acc kernels if(on)
  {
#pragma acc loop reduction(+:sum)
    for (int i = 0; i < n; i++) sum += a[i]++;
#pragma acc loop reduction(max:most)
    for (int j = 0; j <= n - 1; j++) c[j] = j, most = b[j] > most ? b[j] : most; /* optimised: fuse */
  }
  return 1000L * sum + most;
}

/* The second nest needs the first one's result, or adds to it. */
static long chained(int n, int m) {
  int sum = 0;
#pragma acc kernels if(on)
  {
    for (int i = 0; i < n; i++) sum += a[i]++;
    for (int i = 0; i < n; i++) b[i] = sum;
    for (int i = 0; i < n; i++) sum += c[i];
    const int before = sum;
    for (int i = 0; i < n; i++) d[i] = before;
  }
  return sum;
}

static long bounds(int n, int m) {
  int i, j;
#pragma acc kernels if(on)
  {
    for (i = 0; i < n; i++) a[i]++;
    for (j = 0; j < m; j++) b[j]++;
    for (i = 1; i < m; i++) c[i]++;
    m = 7;
    for (j = 1; j < m; j++) d[j]++;
  }
  return 0;
}

/* The bounds are alike, but their types are not. */
static long types(int n, int m) {
  if (m < 1) return 0;
#pragma acc kernels if(on)
  {
    for (int i = -3; i < m - 4; i++) a[i + 3] += i;
    for (long i = -3; i < m - 4; i++) b[i + 3] += i; /* optimised: fuse */
    for (size_t i = 0; i < m; i++) c[i] += i;
    for (unsigned i = 0; i < m; i++) d[i] += i;
  }
  return 0;
}

static void two_fills(int n, int *x, int *y, const int *z) {
#pragma acc kernels present(x[0:n], y[0:n], z[0:n]) if(on)
  {
#pragma acc loop independent
    for (int i = 0; i < n; i++) x[i] = i;
#pragma acc loop independent
    for (int i = 0; i < n; i++) y[i] = z[i] - i;
  }
}

static long overlapping(int n, int m) {
#pragma acc data copy(a, b, c, d) if(on)
  two_fills(m, a + 1, a, b), two_fills(m, c, d, c + 1);
  return 0;
}

int main(void) {
  long (*runs[])(int, int) = {reductions, chained, bounds, types, overlapping};
  const int sizes[][2] = {{N, N - 1}, {9, 200}, {0, 5}, {5, 0}, {-2, 1}};
  int failures = 0;
  for (int r = 0; r < 5; r++)
    for (int s = 0; s < 5; s++) {
      long sums[2];
      for (on = 0; on < 2; on++) {
        for (int i = 0; i < N; i++) a[i] = i % 7, b[i] = i, c[i] = 3, d[i] = -i;
        sums[on] = runs[r](sizes[s][0], sizes[s][1]);
        for (int i = 0; i < N; i++) sums[on] += (i + 1L) * (a[i] + 11 * b[i] + 101 * c[i] + 1009 * d[i]);
      }
      if (sums[0] != sums[1]) failures++, printf("function %d differs with sizes %d\n", r, s);
    }
  return failures || puts("PASS") < 0;
}
