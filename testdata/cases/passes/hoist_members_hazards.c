/* Members whose values at launch differ from the host's, change in a kernel, overlap, or must not be followed.
   Needs separate device memory. */
#include <openacc.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 1024 };
typedef struct { int count, step, *from, *to, *extra; } state;
typedef struct { int *target; } handle;
static int a[N], b[N], failures;

static void advance(state *s, int queue) {
#pragma acc parallel loop present(s[0:1]) async(queue) /* optimised: hoist-members */
  for (int i = 0; i < s->count; i++) {
    s->to[i] = s->from[i] + s->step;
    if (s->step < 0) s->to[i] += s->extra[i];
  }
}

static void expect(const char *what, int *array, int first, int last, int value) {
#pragma acc wait
#pragma acc update self(array[first:last - first])
  for (int i = first; i < last; i++)
    if (array[i] != value) {
      printf("%s: element %d is %d, not %d\n", what, i, array[i], value);
      failures++;
      return;
    }
}

static void clear(void) {
#pragma acc parallel loop present(a, b)
  for (int i = 0; i < N; i++) a[i] = b[i] = 0;
}

static void changes(int queue) {
  state s = {N, 1, a, b, NULL};
  clear();
#pragma acc data copyin(s, s.from[0:N], s.to[0:N])
  {
    advance(&s, queue), expect("null member", b, 0, N, 1);
    s.step = 5, s.count = 3;
    advance(&s, queue), expect("host change", b, 0, N, 1);
#pragma acc update device(s.step) async(queue)
    advance(&s, queue), expect("update", b, 0, N, 5);

#pragma acc serial present(s) async(queue)
    s.step = 7;
    advance(&s, queue), expect("device change", b, 0, N, 7);
    advance(&s, queue), expect("device change, again", b, 0, N, 7);

    for (int swaps = 0; swaps < 4; swaps++) {
#pragma acc serial present(s) async(queue)
      {
        int *from = s.from;
        s.from = s.to, s.to = from;
      }
      advance(&s, queue);
    }
    expect("swap", a, 0, N, 28), expect("swap", b, 0, N, 35);
  }
}

static void equal_members(void) {
  state s = {N, 1, a, a, malloc(4)};
  clear();
#pragma acc data copyin(s, s.from[0:N], s.to[0:N])
  {
    advance(&s, acc_async_sync), expect("unattached member", a, 0, N, 1);
    int *unattached = s.extra;
    s.extra = NULL;
#pragma acc update device(s.extra)
    free(unattached);
#pragma acc parallel loop present(s) /* optimised: hoist-members */
    for (int i = 0; i < s.count; i++) {
      s.to[i] = s.from[i] + 1;
      s.to[i] += s.from[i];
    }
    expect("equal members", a, 0, N, 4);
  }
}

/* The pointers lie before their sections, and so perhaps in other data. */
static void sections(void) {
  int *data = calloc(2 * N, sizeof *data);
  state s = {2 * N, 1, data, data, NULL};
#pragma acc data copyin(s, s.from[N:N], s.to[N:N])
  {
#pragma acc parallel loop present(s) /* optimised: hoist-members */
    for (int i = N; i < s.count; i++) {
      s.to[i] = s.from[i] + 1;
      s.to[i] += s.from[i];
    }
    expect("sections", data, N, 2 * N, 2);
  }
  free(data);
}

static void unused(state *s, int n) {
#pragma acc parallel loop no_create(s[0:1]) present(a) /* optimised: hoist-members */
  for (int i = 0; i < N; i++) a[i] = i < n ? s->from[i] : 9;
  expect("unused struct", a, 0, N, 9);
}

/* Each kernel changes a member and then reads it: by name, through another pointer, and through a member. */
static void assigned(state *s, state *same) {
#pragma acc parallel loop present(s[0:1])
  for (int i = 0; i < 1; i++) s->step = 2, s->to[i] = s->step;
  expect("assigned", b, 0, 1, 2);
#pragma acc parallel loop present(s[0:1], same[0:1]) /* optimised: hoist-members */
  for (int i = 0; i < 1; i++) same->step = 3, s->to[i] = s->step;
  expect("assigned by another name", b, 0, 1, 3);
#pragma acc parallel loop present(s[0:1]) /* optimised: hoist-members */
  for (int i = 0; i < 1; i++) s->extra[i] = 4, s->to[i] = s->step;
  expect("assigned through a member", b, 0, 1, 4);

  int *step = acc_deviceptr(&s->step);
#pragma acc parallel loop present(s[0:1]) deviceptr(step) /* optimised: hoist-members */
  for (int i = 0; i < 1; i++) step[i] = 5, s->to[i] = s->step;
  expect("assigned through a device pointer", b, 0, 1, 5);
}

/* One kernel stores the address of a member, and another writes through it. */
static void stored_address(void) {
  state s = {N, 1, a, b, NULL};
  handle h = {NULL};
  clear();
#pragma acc data copyin(s, s.from[0:N], s.to[0:N], h)
  {
#pragma acc serial present(s, h)
    h = (handle){&s.step};
    advance(&s, acc_async_sync);
#pragma acc serial present(h)
    *h.target = 6;
    advance(&s, acc_async_sync), expect("stored address", b, 0, N, 6);
  }
}

int main(void) {
#pragma acc enter data create(a, b)
  changes(acc_async_sync);
  changes(1);
  equal_members();
  stored_address();

  state s = {N, 1, a, b, &s.step};
  unused(NULL, 0);
  unused(&s, 0);
#pragma acc data copyin(s, s.to[0:N])
  assigned(&s, &s);
  sections();
  puts(failures ? "FAIL" : "PASS");
  return failures != 0;
}
