/* OpenMP has one reference count, which each directive changes once. Also the map modifiers, and the initial values
   of `declare target` variables. Needs separate device memory.
   accx-options: --openmp-target
   compiler-flags: -fopenmp */
#include <omp.h>
#include <stdio.h>
#define CHECK(condition) if (!(condition)) return printf("line %d\n", __LINE__), 1

static int seed = 5, hits, linked = 1;
#pragma omp declare target(seed, hits)
#pragma omp declare target link(linked)

static void increment(int *p) {
#pragma omp target
  p[0]++;
}

int main(void) {
  int a[4] = {0}, result = 0;
  seed = hits = 100;
#pragma omp target map(from : result)
  result = seed + hits, linked++;
  CHECK(result == 5 && linked == 2);
#pragma omp target exit data map(delete : seed)
#pragma omp target map(always, to : seed) map(from : result)
  result = seed;
  CHECK(result == 100);

  /* `exit data` can drop the reference of a data construct, which then finds nothing to copy. */
  int device = omp_get_default_device();
#pragma omp target data map(tofrom : a)
  {
    increment(a);
#pragma omp target exit data map(from : a)
    CHECK(a[0] == 1 && !omp_target_is_present(a, device));
    a[0] = 10;
  }
  CHECK(a[0] == 10);
#pragma omp target data map(tofrom : a)
#pragma omp target data map(tofrom : a)
  {
#pragma omp target exit data map(delete : a)
    a[0] = 20;
#pragma omp target enter data map(to : a)
    increment(a);
  }
  CHECK(a[0] == 21 && !omp_target_is_present(a, device));

  struct { int n, m; } pair = {1, 2};
#pragma omp target enter data map(to : pair, pair.n)
#pragma omp target
  pair.n = pair.m = 3;
#pragma omp target exit data map(from : pair)
  CHECK(pair.n == 3 && !omp_target_is_present(&pair, device));

#pragma omp target enter data map(close, to : a)
  a[0] = 30;
#pragma omp target data map(always tofrom : a[0:2])
  increment(a);
  CHECK(a[0] == 31);
#pragma omp target map(present, alloc : a)
  a[0]++;
#pragma omp target enter data map(alloc : a)
#pragma omp target exit data map(always, from : a)
  CHECK(a[0] == 32 && omp_target_is_present(a, device));
#pragma omp target update to(present : a)
#pragma omp target exit data map(release : a)
  CHECK(!omp_target_is_present(a, device));
  puts("PASS");
}
