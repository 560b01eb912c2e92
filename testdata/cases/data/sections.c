/* A kernel reaches several sections of one array, however they were mapped, and pointers to its ends. */
#include <stdio.h>
#include <stdlib.h>

static int failures;
#define CHECK(test) ((test) ? (void)0 : (void)(failures++, printf("line %d: %s\n", __LINE__, #test)))

enum { N = 100 };

static void reset(int *p) {
  for (int i = 0; i < 3 * N; i++) p[i] = i;
}

#pragma acc routine seq
static int total(const int *from, const int *to) {
  int sum = 0;
  while (from != to) sum += *from++;
  return sum;
}

static struct {
  int scale, values[30000], offset;
} large;

int main(void) {
  int *p = malloc(3 * N * sizeof *p), order[N];
  for (int i = 0; i < N; i++) order[i] = N - 1 - i;

  reset(p);
#pragma acc parallel loop copyin(p[0:N]) copyout(p[2 * N:N])
  for (int i = 0; i < N; i++) p[2 * N + i] = p[order[i]];
  CHECK(p[N] == N && p[2 * N] == N - 1 && p[3 * N - 1] == 0);

  reset(p);
#pragma acc data copyin(p[0:N])
#pragma acc data copy(p[N:N])
#pragma acc parallel loop
  for (int i = 0; i < N; i++) p[N + i] += p[i];
  CHECK(p[N] == N && p[2 * N - 1] == 3 * N - 2);

  reset(p);
#pragma acc enter data copyin(p[0:N]) async(1)
#pragma acc enter data copyin(p[2 * N:N]) async(2)
#pragma acc parallel loop async(3) wait(1, 2)
  for (int i = 0; i < 3 * N; i++) p[i] = -p[i];
#pragma acc wait
#pragma acc exit data copyout(p[0:N], p[2 * N:N])
  CHECK(p[1] == -1 && p[N + 1] == -N - 1 && p[3 * N - 1] == 1 - 3 * N);

  /* Sections that overlap are each copied back. */
  reset(p);
#pragma acc enter data copyin(p[0:N], p[N / 2:N])
#pragma acc parallel loop
  for (int i = 0; i < 3 * N / 2; i++) p[i] = 1;
#pragma acc exit data copyout(p[0:N])
#pragma acc exit data copyout(p[N / 2:N])
  CHECK(p[0] == 1 && p[N - 1] == 1 && p[3 * N / 2 - 1] == 1);

  /* `end` and `before` point into the neighbours' mappings. */
  reset(p);
  int *middle = p + N, *end = p + 2 * N, *before = middle - 1, sum = 0;
#pragma acc enter data copyin(p[0:N], middle[0:N], end[0:N])
#pragma acc serial copy(sum)
  sum = total(middle, end);
  CHECK(sum == N * (3 * N - 1) / 2);
#pragma acc serial copy(sum)
  for (const int *at = end; at > middle;) sum -= *--at;
  CHECK(sum == 0);
#pragma acc parallel loop
  for (int i = 1; i <= N; i++) before[i] = 0;
#pragma acc exit data copyout(p[0:N], middle[0:N], end[0:N])
  CHECK(p[N - 1] == N - 1 && p[N] == 0 && p[2 * N - 1] == 0 && p[2 * N] == 2 * N);

  /* A second name of unknown extent writes into data that a clause only copies in. */
  reset(p);
  int *alias = p;
#pragma acc parallel loop copyin(p[0:2 * N])
  for (int i = 0; i < N; i++) alias[order[i]] = p[N + i];
  CHECK(p[0] == 2 * N - 1);

  large.scale = 2, large.offset = 5;
#pragma acc enter data create(large.values[0:N])
#pragma acc parallel loop
  for (int i = 0; i < N; i++) large.values[i] = large.scale * i + large.offset;
#pragma acc exit data copyout(large.values[0:N])
  CHECK(large.values[N - 1] == 2 * N + 3);

  /* Clauses name members behind a pointer, and the loops' bounds are read from memory. */
  struct box { int head, v[96]; } whole = {0}, *box = &whole;
  struct list { int n, v[]; } *list = calloc(9, sizeof(int));
  list->n = 8;
#pragma acc parallel loop copy(box->v, list->v[0:8])
  for (int i = 0; i < list->n; i++) box->v[i] = list->v[i] = 2;
  CHECK(whole.v[7] == 2 && list->v[7] == 2);
#pragma acc data copy(list->v[0:8])
#pragma acc parallel loop
  for (int i = 0; i < list->n; i++) list->v[i] = 3;
  CHECK(list->v[7] == 3);

  /* Several sections of a member, and a pointer to one of its elements. */
  int count[1] = {8};
#pragma acc parallel loop copyout(list->v[1:3]) copyout(list->v[4:4])
  for (int i = 1; i < count[0]; i++) list->v[i] = 4;
  CHECK(list->v[0] == 3 && list->v[1] == 4 && list->v[7] == 4);
#pragma acc enter data copyin(list->v[0:2], box->v[2:2])
#pragma acc data copy(list->v[2:6], box->v[4:4])
#pragma acc parallel loop
  for (int i = 2; i < count[0]; i++) {
    int *element = &box->v[i];
    *element = list->v[i] += list->v[i % 2];
  }
#pragma acc exit data copyout(list->v[0:2], box->v[2:2])
  CHECK(list->v[7] == 8 && whole.v[2] == 7 && whole.v[7] == 8);
  whole.head = 6;
#pragma acc parallel loop copy(box->v[0:10])
  for (int i = 0; i < count[0]; i++) {
    int *element = &box->v[i];
    *element = box->head;
  }
  CHECK(whole.v[0] == 6 && whole.v[7] == 6 && whole.v[8] == 0);

  /* One region only compares pointers into a member, and the next follows the pointer to the unmapped record. */
#pragma acc data copy(box->v)
  {
#pragma acc serial copy(sum)
    for (const int *at = box->v; at < box->v + 3; at++) sum++;
#pragma acc serial
    box->v[4] = 9;
  }
  CHECK(sum == 3 && whole.v[4] == 9);

  /* The only bound on the subscript is its type's, which reaches past the record. */
#pragma acc parallel loop copy(box->v[0:8])
  for (unsigned char i = 253; i != 3; i++) box->v[(unsigned char)(i - 253)] = 1;
  CHECK(whole.v[5] == 1 && whole.v[6] == 6);

  /* `no_create` finds every section that is present. */
  reset(p);
#pragma acc data copy(p[0:N])
#pragma acc data copy(p[N:N])
#pragma acc parallel loop no_create(p[0:3 * N])
  for (int i = 0; i < N; i++) p[N + order[i]] = p[i];
  CHECK(p[N] == N - 1 && p[2 * N - 1] == 0);

  /* A bound on the subscript reaches past the mapping, and leaves out its start. */
  reset(p);
#pragma acc enter data copyin(p[0:N])
#pragma acc parallel loop
  for (int i = 0; i < N - 1; i++) p[(unsigned char)order[i + 1] + 1] = -1;
#pragma acc exit data copyout(p[0:N])
  CHECK(p[0] == 0 && p[N - 1] == -1);

  free(list);
  free(p);
  puts(failures ? "FAIL" : "PASS");
  return failures;
}
