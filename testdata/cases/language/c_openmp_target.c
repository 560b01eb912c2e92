/* OpenMP offload in C: `declare target` ranges and lists, mapping, `teams` around `distribute`, and a loop that carries
   an OpenACC directive too. Needs separate device memory.
   accx-options: --openmp-target
   compiler-flags: -Wall -Wextra -Werror */
#include <stdio.h>
#define N 64

#pragma omp declare target
static double scale = 2;
static double scaled(double x) { return scale * x; }
#pragma omp end declare target

static int offsets[2] = {10, 20};
#pragma omp declare target(offsets)

int main(void) {
  double a[N], sum = 0, *p = a, *seen = NULL;
  int odd = 0;
  scale = 3;
#pragma omp target update to(scale)
#pragma omp target data map(from : a[0:N])
  {
#pragma omp target teams distribute parallel for
    for (int i = 0; i < N; i++) a[i] = scaled(i) + offsets[i % 2];
#pragma acc parallel loop
#pragma omp target teams loop
    for (int i = 0; i < N; i++) a[i] += 1;
#pragma omp target teams map(tofrom : odd)
#pragma omp distribute parallel for
    for (int i = 1; i < N; i += 2) {
#pragma omp atomic
      odd++;
    }
#pragma omp target data use_device_ptr(p)
    seen = p;
#pragma omp target teams distribute parallel for reduction(+ : sum) is_device_ptr(seen)
    for (int i = 0; i < N; i++) sum += seen[i];
  }
  if (seen == a || odd != N / 2 || a[5] != 36 || sum != 3 * N * (N - 1) / 2 + 16 * N)
    return printf("odd = %d, a[5] = %g, sum = %g\n", odd, a[5], sum), 1;

  /* Without `teams`, one thread runs the statements between the loops. */
  static int many[9000];
  int visits = 0, step = 2;
#pragma omp target map(tofrom : many, visits)
  {
    visits++;
#pragma omp loop
    for (int i = 0; i < 9000; i++) many[i] = i;
#pragma omp parallel for simd firstprivate(step) safelen(4)
    for (int i = 0; i < 9000; i++) many[i] *= step;
#pragma omp for reduction(+ : visits)
    for (int i = 8990; i < 9000; i++) visits += many[i] == 2 * i;
    many[0] += many[8999];
  }
  if (visits != 11 || many[0] != 17998) return printf("visits = %d, many[0] = %d\n", visits, many[0]), 1;
  puts("PASS");
  return 0;
}
