/* A loop that is declared parallel, but has a dependence that accx can prove, gives the serial result. */
/* settings: gnu llvm nvcc gpu */
#include <stdio.h>

static int failures;
#define CHECK(condition) (void)((condition) || (printf("line %d: %s\n", __LINE__, #condition), failures++))

enum { N = 200 };
struct range { int low, high; };
static int a[N][N];

static void through_pointers(int *y, int *total, struct range *range) {
#pragma acc parallel loop gang copy(y[0:N], range[0:N])
  for (int i = 0; i < N; i++) {
    int parts[2] = {0, 0};
#pragma acc loop vector /* warns: parallel-dependence */
    for (int j = 0; j < N; j++) {
      parts[0] += a[i][j], parts[1] += 1;
      range[i].high = range[i].high > a[i][j] ? range[i].high : a[i][j];
    }
#pragma acc loop vector /* warns: parallel-dependence */
    for (int j = 0; j < N; j++) y[i] = (3 * y[i] + j) % 101;
    y[i] += parts[0] + parts[1];
  }
#pragma acc parallel loop copy(total[0:1]) /* warns: parallel-dependence */
  for (int i = 0; i < N; i++) *total += i;
}

int main(void) {
  int y[N] = {0}, total = 1, due = 0, last[1], flag[1] = {0};
  struct range range[N] = {{0, 0}};
  for (int i = 0; i < N; i++) {
    due = (3 * due + i) % 101;
    for (int j = 0; j < N; j++) a[i][j] = i + j;
  }
  through_pointers(y, &total, range);
  CHECK(y[0] == due + N * (N + 1) / 2 && total == 1 + N * (N - 1) / 2 && range[5].high == N + 4);

#pragma acc parallel loop /* warns: parallel-dependence */
  for (int i = 0; i < N; i++) last[0] = i;
#pragma acc parallel loop /* warns: parallel-dependence */
  for (int i = 0; i < N; i++) flag[0] = 1, y[i] = i;
  CHECK(last[0] == N - 1 && flag[0] == 1);

  int *begin = y, *start = y + 10;
#pragma acc parallel loop copy(y) /* warns: parallel-dependence */
  for (int i = 1; i < 100; i++) y[start - begin + i] = y[start - begin + i - 1] + 2;
  CHECK(y[109] == 10 + 2 * 99);
#pragma acc parallel loop copy(y) /* warns: parallel-dependence */
  for (int i = 0; i < 100; i++) y[start - y] += 1;
  CHECK(y[10] == 110);
  puts(failures ? "FAIL" : "PASS");
  return failures;
}
