/* An implicit copy takes what the region touches and no more. Each array ends at a page that cannot be read. */
#define _DEFAULT_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static int failures;
#define CHECK(test) ((test) ? (void)0 : (void)(failures++, printf("line %d: %s\n", __LINE__, #test)))

/* The values 0 to n - 1, next to an unreadable page on one side. */
static int *fenced(int n, int is_fenced_below) {
  long page = sysconf(_SC_PAGESIZE);
  char *all = mmap(NULL, 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(all + page, page, PROT_READ | PROT_WRITE);
  int *array = is_fenced_below ? (int *)(all + page) : (int *)(all + 2 * page) - n;
  for (int i = 0; i < n; i++) array[i] = i;
  return array;
}

static void strided(int n, int *x, int step) {
#pragma acc parallel loop
  for (int i = 0; i < n; i++) x[i * step] += 100;
}

static void guarded(int n, const int *in, int *out) {
#pragma acc parallel loop
  for (int i = 0; i < n + 5; i++) {
    if (i >= n) continue;
    out[i] = (i > 0 ? in[i - 1] : 0) + (i + 1 < n ? in[i + 1] : 0);
  }
}

static void periodic(int n, const int *in, int *out) {
#pragma acc parallel loop
  for (int i = 0; i < n; i++) out[i] = in[(i + 3) % n];
}

static void halved(int n, const int *in, int *out) {
#pragma acc parallel loop
  for (int i = 0; i < n; i++) out[i] = in[i >> 1] + in[(n - 1 - i) / 2];
}

static void triangle(int n, int *a) {
#pragma acc parallel loop
  for (int i = 0; i < n; i++)
    for (int j = i + 1; j < n; j++) a[i * n + j] = -1;
}

static void blocked(int n, int *a) {
#pragma acc parallel loop
  for (int first = 0; first < n; first += 8)
    for (int i = first; i < first + 8; i++)
      if (i < n) a[i] = 7;
}

static void never(int n, int m, int *a) {
#pragma acc parallel loop
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) a[i] = -1;
}

#pragma acc routine seq
static void add_row(int *row, int length) {
  for (int j = 0; j < length; j++) row[j] += 1000;
}

static void by_rows(int rows, int length, int *a) {
#pragma acc parallel loop
  for (int i = 0; i < rows; i++) {
    int *row = a + i * length;
    add_row(row, length);
  }
}

static void shorter_than_declared(int n, int a[1000]) {
#pragma acc parallel loop
  for (int i = 0; i < n; i++) a[i] = 3;
}

static void gathered(int n, const int in[n], const int order[n], int out[n]) {
#pragma acc parallel loop
  for (int i = 0; i < n; i++) out[i] = in[order[n - 1 - i]];
}

static void beyond_whole_clause(int n, int a[n]) {
#pragma acc parallel loop copy(a)
  for (int i = 0; i <= n; i++) a[i] = 4;
#pragma acc data copy(a)
#pragma acc parallel loop
  for (int i = 0; i <= n; i++) a[i] += 1;
}

static void private_copies(int n, int table[2], int work[2][3], int *out) {
#pragma acc parallel loop gang firstprivate(table[0:n]) private(work[0:n])
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < n; j++) work[j][2] = table[j] + i;
    out[i] = work[n - 1][2] + work[i][2];
  }
}

static void masked(int n, const int *mask, int *a) {
#pragma acc parallel loop
  for (int i = 0; i < n; i++)
    if (mask[i] < 10) a[i] = -2;
}

static void from_the_end(int n, int *end) {
#pragma acc parallel loop
  for (int i = 1; i <= n; i++) end[-i] = i;
}

struct old_list {
  int n, v[1];
};

int main(void) {
  int *a = fenced(19, 0), *b;
  strided(10, a, 2);
  strided(10, a + 18, -2);
  CHECK(a[0] == 200 && a[17] == 17 && a[18] == 218);

  for (int side = 0; side < 2; side++) {
    a = fenced(20, side), b = fenced(20, side);
    guarded(20, a, b);
    CHECK(b[0] == 1 && b[7] == 14 && b[19] == 18);
    periodic(20, a, b);
    CHECK(b[0] == 3 && b[16] == 19 && b[17] == 0);
    halved(20, fenced(10, side), b);
    CHECK(b[0] == 9 && b[19] == 9);
    gathered(20, a, fenced(20, side), b);
    CHECK(b[0] == 19 && b[19] == 0);
    from_the_end(20, a + 20);
    CHECK(a[0] == 20 && a[19] == 1);
  }

  triangle(5, a = fenced(20, 0));
  CHECK(a[0] == 0 && a[1] == -1 && a[19] == -1);
  blocked(21, a = fenced(21, 0));
  CHECK(a[0] == 7 && a[20] == 7);
  never(100, 0, a);
  by_rows(3, 7, a);
  CHECK(a[0] == 1007 && a[20] == 1007);
  shorter_than_declared(21, a);
  CHECK(a[20] == 3);
  beyond_whole_clause(20, a);
  CHECK(a[0] == 5 && a[20] == 5);

  private_copies(10, fenced(10, 0), (int(*)[3])fenced(30, 0), a = fenced(10, 0));
  CHECK(a[0] == 9 && a[9] == 36);
  masked(100, fenced(100, 0), a = fenced(10, 0));
  CHECK(a[0] == -2 && a[9] == -2);

  struct old_list *list = (struct old_list *)fenced(31, 0);
  int n = 30;
#pragma acc parallel loop
  for (int i = 0; i < n; i++) list->v[i] = list->n - i;
  CHECK(((int *)list)[n] == -29);

  puts(failures ? "FAIL" : "PASS");
  return failures;
}
