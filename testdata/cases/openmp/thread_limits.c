/* Iterations that OpenMP gives to one thread run in order: under constant and run-time limits, on combined and nested
   directives, and within a chunk. The subscripts come from a table, so no analysis can tell that they conflict.
   accx-options: --openmp-target
   compiler-flags: -fopenmp */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
enum { N = 3000, ROWS = 6, WIDTH = N / ROWS };
static int a[N], before[N];

static void reset(int period) {
  for (int i = 0; i < N; i++) a[i] = 1, before[i] = i % period ? i - 1 : -1;
}

/* Each run of `period` elements must count up from 1. */
static void expect(int period, int line) {
  for (int i = 0; i < N; i++)
    if (a[i] != i % period + 1) printf("line %d: a[%d] = %d\n", line, i, a[i]), exit(1);
}
#define EXPECT(period) expect(period, __LINE__)
#define ADD(i) a[i] += before[i] < 0 ? 0 : a[before[i]]

static void limits(int one, int no) {
  reset(N);
#pragma omp target parallel for num_threads(one)
  for (int i = 0; i < N; i++) ADD(i);
  EXPECT(N);
  reset(N);
#pragma omp target parallel for thread_limit(1)
  for (int i = 0; i < N; i++) ADD(i);
  EXPECT(N);
  reset(N);
#pragma omp target teams distribute num_teams(1)
  for (int i = 0; i < N; i++) ADD(i);
  EXPECT(N);
  reset(N);
#pragma omp target teams distribute parallel for collapse(2) num_teams(one) if (parallel : no)
  for (int j = 0; j < ROWS; j++)
    for (int i = 0; i < WIDTH; i++) ADD(j * WIDTH + i);
  EXPECT(N);
  reset(N);
#pragma omp target
#pragma omp teams distribute parallel for num_teams(one) thread_limit(one)
  for (int i = 0; i < N; i++) ADD(i);
  EXPECT(N);
  reset(N);
#pragma omp target
  {
#pragma omp for
    for (int i = 0; i < N; i++) ADD(i);
  }
  EXPECT(N);

  reset(WIDTH);
#pragma omp target teams distribute thread_limit(one)
  for (int j = 0; j < ROWS; j++) {
#pragma omp parallel for
    for (int i = 0; i < WIDTH; i++) ADD(j * WIDTH + i);
  }
  EXPECT(WIDTH);
  reset(WIDTH);
#pragma omp target teams distribute
  for (int j = 0; j < ROWS; j++) {
#pragma omp parallel for if (j < 0)
    for (int i = 0; i < WIDTH; i++) ADD(j * WIDTH + i);
  }
  EXPECT(WIDTH);
}

static void chunks(int size) {
  reset(4);
#pragma omp target parallel for schedule(monotonic : dynamic, 4)
  for (int i = 0; i < N; i++) ADD(i);
  EXPECT(4);
  reset(size);
#pragma omp target teams distribute dist_schedule(static, size)
  for (int i = 0; i < N; i++) ADD(i);
  EXPECT(size);
  reset(size);
#pragma omp target teams distribute parallel for dist_schedule(static, size) num_threads(1)
  for (int i = 0; i < N; i++) ADD(i);
  EXPECT(size);
}

static void private_copies(int one) {
  int count = 0, sum = 0, work[2] = {0, 1};
#pragma omp target parallel for firstprivate(count) num_threads(one)
  for (int i = 0; i < N; i++) a[i] = ++count;
  EXPECT(N);
#pragma omp target parallel for firstprivate(count) num_threads(3) schedule(static, 1)
  for (int i = 0; i < N; i++) a[i] = 3 * count++ + i % 3 + 1;
  EXPECT(N);
#pragma omp target parallel for private(count) schedule(static, 5)
  for (int i = 0; i < N; i++) a[i] = count = i % 5 ? count + 1 : 1;
  EXPECT(5);
#pragma omp target parallel for reduction(+ : sum) num_threads(1)
  for (int i = 0; i < N; i++) a[i] = ++sum;
  EXPECT(sum);

  /* Each thread has its own copy, not each team. */
#pragma omp target teams distribute parallel for firstprivate(work)
  for (int i = 0; i < N; i++) {
    work[0] = i;
    a[i] = work[i % 2] + work[1 - i % 2];
  }
  EXPECT(N);
}

int main(int argc, char **argv) {
  (void)argv;
  limits(argc, argc - 1);
  chunks(argc + 9);
  private_copies(argc);

  /* With more threads, the same directives still share out all the iterations. */
  int many = 32 * argc, teams = 0;
#pragma omp target teams distribute parallel for num_teams(many) thread_limit(many)
  for (int i = 0; i < N; i++) a[i] = i % 7 + 1;
  EXPECT(7);
#pragma omp target map(tofrom : teams)
#pragma omp teams num_teams(4)
  {
    int mine = 1;
#pragma omp parallel for
    for (int i = 0; i < 1; i++) {
#pragma omp atomic
      teams += mine;
    }
  }
  /* The host runs the code around a loop as one team. OpenMP 5.0 allows fewer teams than are asked for. */
  if (teams != (omp_get_num_devices() ? 4 : 1)) return printf("%d teams\n", teams), 1;
  puts("PASS");
}
