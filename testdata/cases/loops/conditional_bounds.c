/* A condition in a loop's bounds hides no dependence, and keeps no independent loop from running in parallel. */
#include <stdio.h>

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
enum { N = 700 };
static int a[N], b[N], c[N], d[N], e[4][N];

static void run(int m, int n) {
#pragma acc kernels
  {
    for (int i = 1; i < MIN(m, n); i++) a[i] = a[i - 1] + 1;
    for (int i = MAX(1, m - n); i < n; i++) b[i] = b[i - 1] + 1;
    for (int i = n - 1 - (m > 0 && n > 0); i >= 0; i--) c[i] = c[i + 1] + 1;
    for (int i = 0; i < MIN(m, n); i++) d[i] = i; /* runs-in-parallel */
  }
#pragma acc parallel loop
  for (int j = 0; j < 4; j++)
    for (int i = 1; i < MIN(m, n); i++) e[j][i] = e[j][i - 1] + 1;
}

int main(void) {
  run(N + 1, N);
  for (int i = 0; i < N; i++)
    if (a[i] != i || b[i] != i || c[i] != N - 1 - i || d[i] != i || e[3][i] != i) return printf("wrong at %d\n", i);
  puts("PASS");
}
