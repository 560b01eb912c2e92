/* Storage that a region reaches under two names behaves as one, however the second name was made. */
#include <stdio.h>

static int failures;
#define CHECK(condition) (void)((condition) || (printf("line %d: %s\n", __LINE__, #condition), failures++))

enum { N = 300 };
struct holder { int *target; };
struct counted { int count; int items[N]; };

#pragma acc routine seq
static int peek(const struct holder *holder) { return *holder->target; }
#pragma acc routine seq
static int *same(int *pointer) { return pointer; }
#pragma acc routine seq
static void point(int **pointer, int *target) { *pointer = target; }

static void made_on_the_device(void) {
  int stored[4][N], returned[4][N], passed[4][N], seen[4][N];
#pragma acc parallel loop gang
  for (int j = 0; j < 4; j++) {
    int a = 0, b = 0, c = 0, *to_b = same(&b), *to_c, i, *to_i = &i;
    struct holder holder = {&a};
    point(&to_c, &c);
    for (int k = 0; k < N; k++) a += 1, stored[j][k] = peek(&holder);
    for (int k = 0; k < N; k++) b += 2, returned[j][k] = *to_b;
#pragma acc loop vector
    for (int k = 0; k < N; k++) c = 3 * k, passed[j][k] = *to_c;
    for (i = 0; i < N; i++) seen[j][i] = *to_i;
  }
  for (int k = 0; k < N; k++) CHECK(stored[3][k] == k + 1 && returned[3][k] == 2 * k + 2 && passed[3][k] == 3 * k && seen[3][k] == k);
}

static int global_total, global_step;

static void made_on_the_host(int *to_total, int *to_step) {
  int running[N], steps[N], last = 0;
#pragma acc kernels
  {
    for (int i = 0; i < N; i++) global_total += 1, running[i] = *to_total;
    for (int i = 0; i < N; i++) global_step = i, steps[i] = to_step[0];
    last = *to_step;
  }
  CHECK(running[0] == 1 && running[N - 1] == N && steps[7] == 7 && last == N - 1);
}

/* The sum may have another name, but has not. */
static void only_suspected(const int *weight) {
  global_total = 0;
#pragma acc kernels
  for (int i = 0; i < N; i++) global_total += *weight;
  CHECK(global_total == 3 * N);
}

static void across_kernels(void) {
  int a[N], out = 0, shared = 1;
#pragma acc kernels
  {
    int local = 2, *to_local = &local, *to_shared = &shared;
    for (int i = 0; i < N; i++) a[i] = local + shared;
    *to_local = 10, *to_shared = 20;
    for (int i = 0; i < N; i++) a[i] += local + shared;
    out = *to_local;
  }
  CHECK(a[N - 1] == 33 && out == 10 && shared == 20);

  /* The loops do not name these locals, which must outlive the kernels that set them. */
#pragma acc kernels
  {
    int scalar = a[0], pair[2] = {a[1], 1}, *picked = a[2] ? pair : &scalar, *to_scalar = &scalar;
    struct { int *to; } holder;
    int held = a[3] + 1;
    holder.to = &held;
    for (int i = 0; i < N; i++) a[i] = *to_scalar + picked[1];
    for (int i = 0; i < N; i++) a[i] += *holder.to;
  }
  CHECK(a[N - 1] == 68);
}

static void bounds_that_change(int *items, int *limit) {
  struct counted list = {N, {0}};
  int *to_count = &list.count, trips = 0;
#pragma acc kernels copy(items[0:N])
  for (int i = 0; i < *limit; i++) items[i] = 2 * i + 8;
  CHECK(items[4] == 16 && items[15] == 38 && items[16] == 0);
#pragma acc kernels copy(list)
  for (int i = 0; i < list.count; i++) list.items[i] = 1, *to_count = 5, trips++;
  CHECK(trips == 5 && list.items[5] == 0);
}

int main(void) {
  int three = 3, items[N] = {[4] = 6};
  made_on_the_device();
  made_on_the_host(&global_total, &global_step);
  only_suspected(&three);
  across_kernels();
  bounds_that_change(items, &items[4]);
  puts(failures ? "FAIL" : "PASS");
  return failures;
}
