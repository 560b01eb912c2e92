/* Host and device copies that are out of step. */
#include <openacc.h>
#include <stdlib.h>
#include <string.h>

enum { N = 100 };

struct particle {
  char kind;
  double mass;
};

int main(int argc, char **argv) {
  const int bug = argc > 1 ? atoi(argv[1]) : 0;
  int *a = calloc(N, sizeof *a), *b = calloc(N, sizeof *b);

  /* The inner copyin finds `a` present, and copies nothing. */
#pragma acc data copy(a[0:N]) // report 2: copy back of `a[0:N]`
  {
    if (bug == 1) a[5] = 1;
#pragma acc parallel loop copyin(a[0:N]) copyout(b[0:N])
    for (int i = 0; i < N; i++)
      b[i] = a[i] - 1; // report 1: stale read of `a` | byte 20
    a[5] = bug == 2;
  }

#pragma acc parallel loop copyout(a[0:N])
  for (int i = 0; i < N; i++) {
    if (bug != 3) a[i] = -1;
    a[i] += 1; // report 3: uninitialised read of `a`
  }

  /* These bytes are all ones, like fresh memory. */
  int *device = acc_malloc(N * sizeof *device);
  acc_memcpy_to_device(device, b, (N - (bug == 4)) * sizeof *b);
#pragma acc parallel loop deviceptr(device) copyout(a[0:N])
  for (int i = 0; i < N; i++)
    a[i] = device[i]; // report 4: uninitialised read of `device` | acc_malloc
  acc_free(device);

  /* A record's padding is never written, and a library such as MPI writes device memory unseen. */
  struct particle from[N], to[N];
#pragma acc data create(from, a[0:N]) copyout(to)
  {
#pragma acc host_data use_device(a)
    memset(a, 0, N * sizeof *a);
#pragma acc parallel loop
    for (int i = 0; i < N; i++) {
      from[i].kind = 'p';
      from[i].mass = a[i];
      to[i] = from[i];
    }
  }
  return 0;
}
