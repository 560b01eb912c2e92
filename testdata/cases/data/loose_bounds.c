/* A region finds its data where accx can bound its subscripts only loosely, where a loop's index passes 2^63,
   and where it has no trips. */
#include <stdio.h>
#include <stdlib.h>

static int failures;
#define CHECK(test) ((test) ? (void)0 : (void)(failures++, printf("line %d: %s\n", __LINE__, #test)))

struct box { int head, v[96]; };

static void absent_struct(struct box *box, int n) {
  int found = -1;
#pragma acc kernels
  for (int i = 0; i < n; i++)
    if (box->v[i] == 7) {
      found = i;
      break;
    }
  CHECK(found == 7);

#pragma acc parallel loop
  for (unsigned short i = 65533; i != (unsigned short)(65533 + n); i++) box->v[(unsigned short)(i - 65533)] += 100;
  CHECK(box->v[n - 1] == 99 + n && box->v[n] == n);
}

static void member_beside_older_section(struct box *box, const int *where) {
#pragma acc enter data copyin(box->v[8:88])
#pragma acc parallel loop copy(box->v[0:7]) copyin(where[0:3])
  for (int i = 0; i < 3; i++) {
    int *element = &box->v[where[i]];
    *element = -1;
  }
#pragma acc exit data delete(box->v[8:88])
  CHECK(box->v[0] == -1 && box->v[1] == 101 && box->v[6] == -1);
}

static void past_signed_range(int *x, int n) {
  const unsigned long first = (1ul << 63) - 3;
#pragma acc parallel loop copyout(x[6:2], x[2:4])
  for (unsigned long i = first; i < first + n; i++) x[i - first + 2] = -2;
  CHECK(x[1] != -2 && x[2] == -2 && x[7] == -2);
}

static void untouched_sections(int none) {
  struct box box = {0, {5}};
#pragma acc data copy(box.v[0:40], box.v[40:56])
#pragma acc parallel loop
  for (int i = 0; i < none; i++) box.v[i] = 1;
#pragma acc enter data copyin(box.v[0:40])
#pragma acc enter data copyin(box.v[40:56])
#pragma acc parallel loop
  for (int i = 0; i < none; i++) box.v[i] = 1;
#pragma acc exit data copyout(box.v[0:40], box.v[40:56])
  CHECK(box.v[0] == 5);
}

int main(void) {
  struct box *box = malloc(sizeof *box);
  for (int i = 0; i < 96; i++) box->v[i] = i;
  absent_struct(box, 20);
  member_beside_older_section(box, (int[]){6, 0, 2});
  past_signed_range(box->v, 6);
  untouched_sections(0);
  free(box);
  puts(failures ? "FAIL" : "PASS");
  return failures;
}
