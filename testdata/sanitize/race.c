/* Iterations of a parallel loop that touch one element. */
#include <stdlib.h>

enum { N = 200 };

static void shift(double *to, const double *from) {
#pragma acc parallel loop present(to[0:N - 1], from[0:N - 1])
  for (int i = 0; i < N - 1; i++)
    to[i] = from[i] + 1; // report 1: i = 0 reads | i = 1 writes
}

static void shift_in_order(double *to, const double *from) {
#pragma acc kernels present(to[0:N - 1], from[0:N - 1])
  for (int i = 0; i < N - 1; i++) to[i] = from[i] + 1;
}

int main(int argc, char **argv) {
  const int bug = argc > 1 ? atoi(argv[1]) : 0;
  static double a[N], b[N], m[4][N];
  static char marks[N];
  int next = 0, slots[N];

#pragma acc data copy(a, b)
  {
    shift(a, bug == 1 ? a + 1 : b);
    shift_in_order(a + 1, a);
  }

  if (bug == 2) {
#pragma acc parallel loop copy(next) copyout(slots)
    for (int i = 0; i < N; i++)
      slots[next++] = i; // report 2: race on `next` | `atomic`
  }

#pragma acc parallel loop gang
  for (int j = 0; j < 4; j++) {
#pragma acc loop worker
    for (int k = 0; k < 2; k++) {
#pragma acc loop vector
      for (int i = 0; i < N / 2; i++)
        m[j][2 * i + (bug == 3 ? 0 : k)] = k; // report 3: j = 0, k = 0, i = 0 writes | j = 0, k = 1, i = 0 writes
    }
  }

  /* Neighbouring bytes are different elements, and one run of a loop ends before the next starts. */
#pragma acc parallel num_gangs(1)
  for (int sweep = 0; sweep < 3; sweep++) {
#pragma acc loop vector
    for (int i = 0; i < N; i++) marks[(i + sweep) % N] += 1;
  }

  /* Each iteration has its own array, although the heap gives several of them one address. */
#pragma acc parallel loop
  for (int i = 0; i < N; i++) {
    double own[N + i];
    for (int k = 0; k < N + i; k++) own[k] = i + k;
    double *all = own;
    a[i] = all[i];
  }
  return 0;
}
