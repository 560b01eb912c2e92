/* Where a program can tell how many gangs or threads there are, and which iterations each runs, it gets what it asks for.
 * settings: multicore
 * accx-options: --openmp-target
 * compiler-flags: -O0 -fopenmp */
#include <stdio.h>

enum { N = 30000 };
static int failures, a[N];
#define CHECK(condition) (void)((condition) || (printf("line %d: %s\n", __LINE__, #condition), failures++))

static int count_of(int value) {
  int count = 0;
  for (int i = 0; i < N; i++) count += a[i] == value;
  return count;
}

static void gangs(int three) {
  int gangs = 0, seen = 0, state[2] = {0};
#pragma acc parallel num_gangs(three) reduction(+ : gangs)
#pragma acc loop gang
  for (int i = 0; i < N; i++) gangs = 1;
  CHECK(gangs == 3);
#pragma acc parallel loop gang num_gangs(2) /* warns: parallel-dependence */
  for (int i = 0; i < N; i++) a[i] = seen, seen = 1;
  CHECK(count_of(0) == 2);
#pragma acc parallel loop gang(static : 5) num_gangs(3) firstprivate(state)
  for (int i = 0; i < N; i++) a[i] = state[0]++;
  CHECK(a[14] == 4 && a[15] == 5 && a[N - 1] == N / 3 - 1);
#pragma acc parallel num_gangs(6)
  {
    int mine = 0;
#pragma acc loop gang /* warns: parallel-dependence */
    for (int i = 0; i < N; i++) a[i] = mine++;
  }
  CHECK(count_of(0) == 6);
#pragma acc parallel loop gang num_gangs(three * 100000) /* warns: parallel-dependence */
  for (int i = 0; i < N; i++) a[i] = seen, seen = 1;
  CHECK(a[0] == 0);

  static int before[N];
  for (int i = 0; i < N; i++) before[i] = i - 1;
#pragma acc parallel loop num_gangs(1) vector_length(1)
  for (int i = 1; i < N; i++) a[i] = a[before[i]] + 1;
  CHECK(a[N - 1] == N - 1);
}

static void threads(int three) {
  int count = 0;
#pragma omp target parallel for firstprivate(count) num_threads(three) schedule(static, three)
  for (int i = 0; i < N; i++) a[i] = count++;
  CHECK(a[8] == 2 && a[9] == 3 && count_of(0) == 3);
#pragma omp target teams distribute firstprivate(count) num_teams(5) dist_schedule(static, 2)
  for (int i = 0; i < N; i++) a[i] = count++;
  CHECK(a[9] == 1 && a[10] == 2 && count_of(0) == 5);

  int i, last = 0;
#pragma omp target teams distribute parallel for lastprivate(i, last)
  for (i = 0; i < N; i++) last = 2 * i, a[i] = last;
  CHECK(i == N && last == 2 * N - 2 && count_of(2) == 1);
#pragma omp target teams distribute
  for (int row = 0; row < 30; row++) {
#pragma omp parallel for
    for (i = 0; i < 1000; i++) a[row * 1000 + i] = i;
  }
  CHECK(i == N && count_of(999) == 30);
}

int main(int argc, char **argv) {
  (void)argv;
  gangs(argc + 2);
  threads(argc + 2);
  puts(failures ? "FAIL" : "PASS");
  return failures;
}
