/* Host code keeps its meaning around directives: every way out of a data construct closes it, `else` keeps its `if`,
   lines keep their numbers, and a region can run on the host. Needs separate device memory.
   compiler-flags: -Wall -Wextra -Werror */
#include <openacc.h>
#include <stdarg.h>
#include <stdio.h>
#define N 16
#define CHECK(condition) if (!(condition)) return printf("line %d failed\n", __LINE__), 1

static int a[N];

static int leave(int how, ...) {
  va_list rest;
  va_start(rest, how);
  unsigned int amount = va_arg(rest, unsigned int);
  va_end(rest);
  __asm__ volatile("" ::: "memory");
  int trips = 0;
  for (; trips < 3; trips++) {
#pragma acc data copy(a)
    {
#pragma acc parallel loop
      for (int i = 0; i < N; i++) a[i] += amount;
      if (how == 0) break;
      if (how == 1) continue;
      if (how == 2) goto out;
      return -1;
    }
  }
out:
  return trips;
}

static int scoped(int n) {
  int local[N];
#pragma acc declare create(local)
#pragma acc parallel loop
  for (int i = 0; i < N; i++) local[i] = n + i;
#pragma acc update self(local[N - 1:1])
  return acc_is_present(local, sizeof local) ? local[N - 1] : 0;
}

int main(int argc, char **argv) {
  (void)argv;
  CHECK(leave(0, 1u) == 0 && leave(1, 10u) == 3 && leave(2, 100u) == 0 && leave(3, 1000u) == -1);
  CHECK(a[N - 1] == 1131 && !acc_is_present(a, sizeof a) && scoped(2) == 17);

  int where = -1, evaluations = 0;
  for (int offload = 0; offload < 2; offload++) {
    if (argc > 0)
      #pragma acc serial copyout(where) \
          if(++evaluations && offload) /* a comment
                                        of two lines */
      where = acc_on_device(acc_device_not_host);
    else
      where = 7;
    CHECK(where == offload && __LINE__ == 57);
#pragma acc data create(a) if(evaluations++ < 2)
    switch (offload) {
    case 0:
#pragma acc update device(a) if_present
      where = acc_is_present(a, sizeof a);
      break;
    default:
      where = !acc_is_present(a, sizeof a);
#pragma acc wait
    }
    CHECK(where);
  }
  CHECK(evaluations == 4);

  struct { int *restrict data, scale; } holder = {a, 2};
  int *restrict pointer = a, *restrict *rows = &pointer, scalar = 0;
#pragma acc serial copyin(rows[0:1][0:N]) copy(where)
  where = rows[0][1] + pointer[2] + holder.data[3];
  CHECK(where == 3 * 1131);
#pragma acc data copy(a, scalar)
  for (int use = 0; use < 2; use++) {
    void *want = use ? acc_deviceptr(a) : a, *want_scalar = use ? acc_deviceptr(&scalar) : &scalar;
#pragma acc host_data use_device(a, pointer, holder.data, scalar) if(use)
    {
      void *seen[] = {a, &a[0], &a, pointer, (holder).data}, *seen_scalar = &scalar;
      for (int k = 0; k < 5; k++) CHECK(seen[k] == want);
      CHECK(sizeof a == N * sizeof(int) && holder.scale == 2 && seen_scalar == want_scalar);
      int a = 5;
      CHECK(a == 5);
    }
  }
  puts("PASS");
  return 0;
}
