/* The added directives fit among loop hints and the user's own OpenMP, and `atomic` takes all of OpenACC's forms.
 * settings: multicore
 * compiler-flags: -O0 -fopenmp */
#include <stdio.h>

enum { N = 20000 };
static int failures, a[N];
static _Thread_local int scale;
#define CHECK(condition) (void)((condition) || (printf("line %d: %s\n", __LINE__, #condition), failures++))

static int all_are(int factor, int offset) {
  for (int i = 0; i < N; i++)
    if (a[i] != factor * i + offset) return 0;
  return 1;
}

static void pragmas(void) {
  int total = 0;
#pragma acc parallel loop
#pragma GCC ivdep
  for (int i = 0; i < N; i++) a[i] = 1;
#pragma acc parallel loop reduction(+ : total)
#pragma omp parallel for reduction(+ : total)
  for (int i = 0; i < N; i++) total += a[i];
  CHECK(total == N);
}

static void atomics(void) {
  int total = 0, ticket = 0, bits = 0;
  double _Complex z = 0;
#pragma acc parallel loop copy(total, ticket, bits, z)
  for (int i = 0; i < N; i++) {
    int mine;
#pragma acc atomic
#pragma omp atomic
    total++;
#pragma acc atomic
    total = total - i + 2 + i;
#pragma acc atomic capture
    mine = ticket = ticket + 3 - 2;
    a[mine - 1] = 2;
#pragma acc atomic
    bits = bits | 1 | 4;
#pragma acc atomic
    z += 1;
  }
  CHECK(total == 3 * N && bits == 5 && z == N && all_are(0, 2));
}

static void privates(void) {
  static double large[3000000];
  int t, *element;
#pragma acc parallel loop gang private(large)
  for (int i = 0; i < 8; i++) {
    for (int k = 0; k < 3000000; k++) large[k] = i;
    a[i] = large[a[i]];
  }
  CHECK(a[7] == 7);
#pragma acc parallel loop gang private(element)
  for (int i = 0; i < N; i++) {
    t = 5, element = &a[i];
#pragma acc loop seq private(t)
    for (int k = 0; k < 2; k++) t = k, *element = t;
    *element += t;
  }
  CHECK(all_are(0, 6));
#pragma acc parallel loop gang
  for (int row = 0; row < 20; row++) {
#pragma acc loop vector
    for (element = a + row * 1000; element < a + (row + 1) * 1000; element++) *element += 1;
  }
  CHECK(all_are(0, 7));
}

static void on_one_thread(void) {
  scale = 3;
#pragma acc parallel loop
  for (int i = 0; i < N; i++) a[i] = scale * i;
  CHECK(all_are(3, 0));

  struct { int count; double sum; } both = {0, 0};
#pragma acc parallel loop reduction(+ : both)
  for (int i = 0; i < N; i++) both.count++, both.sum += 2;
  CHECK(both.count == N && both.sum == 2 * N);

#pragma acc parallel
  {
    int work[4], *same = work;
#pragma acc loop gang /* warns: parallel-dependence */
    for (int i = 0; i < N; i++) {
      for (int k = 0; k < 4; k++) work[k] = i;
      a[i] = same[i % 4];
    }
  }
  CHECK(all_are(1, 0));
}

int main(void) {
  pragmas();
  atomics();
  privates();
  on_one_thread();
  puts(failures ? "FAIL" : "PASS");
  return failures;
}
