/* OpenMP offload: maps, updates, device addresses, nests, and a loop that also carries OpenACC.
   Needs separate device memory.
   accx-options: --openmp-target */
#include <stdio.h>
#define N 200
#define CHECK(condition) if (!(condition)) return printf("line %d\n", __LINE__), 1

#pragma omp declare target
static int offset = 5;
static int shifted(int i) { return i + offset; }
#pragma omp end declare target

static int a[N], b[N], grid[N][N];

static void negate(int *device, int n) {
#pragma omp target teams loop is_device_ptr(device)
  for (int i = 0; i < n; i++) device[i] = -device[i];
}

int main(void) {
  int scale = 2, total = 0, count = 0, *p = a;
#pragma omp target enter data map(to : a) map(alloc : b[0:N])
#pragma omp target data map(to : scale)
  {
    scale = 3;
#pragma acc parallel loop
#pragma omp target teams distribute parallel for schedule(static)
    for (int i = 0; i < N; i++) a[i] += scale * shifted(i);
  }
  CHECK(a[1] == 0);
#pragma omp target update from(a[0:2], grid)
  CHECK(a[1] == 18 && a[2] == 0);
#pragma omp target data use_device_ptr(p)
  negate(p, N);
#pragma omp target enter data map(to : a)
#pragma omp target exit data map(from : a)
  CHECK(a[2] == 0);
#pragma omp target enter data map(to : a, b)
#pragma omp target exit data map(from : a) map(delete : b[0:N])
  CHECK(a[2] == 0);
#pragma omp target exit data map(from : a) map(release : grid)
  CHECK(a[2] == -21);

#pragma omp target teams distribute parallel for collapse(2) reduction(+ : total) map(tofrom : grid, count)
  for (int j = 0; j < N; j++)
    for (int i = 0; i <= j; i++) {
      total += grid[j][i] = 2;
#pragma omp atomic
      count++;
    }
  CHECK(total == N * (N + 1) && count == total / 2 && grid[0][1] == 0);

#pragma omp target map(from : b)
#pragma omp teams distribute
  for (int j = 0; j < N; j++) {
    int sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < N; i++) sum += grid[j][i];
    b[j] = sum;
  }
#pragma omp target
  {
    b[0] += 100;
#pragma omp parallel for
    for (int i = 0; i < N; i++) a[i] = b[i] + b[0];
  }
#pragma omp parallel for lastprivate(count)
  for (int i = 0; i < N; i++) count = a[i];
  CHECK(a[0] == 204 && count == 2 * N + 102);
#pragma omp target teams distribute parallel for defaultmap(tofrom : scalar)
  for (int i = 0; i < N; i++)
    if (i == 3) count = a[i];
  CHECK(count == a[3]);
  puts("PASS");
  return 0;
}
