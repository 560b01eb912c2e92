/* Atomic updates of arrays in structs go through a cache of addresses. Each function runs on the host, then on the device. */
#include <stdio.h>
#include <string.h>
enum { N = 20000, BINS = 16, MANY = 2 * N };
static int on;
static struct counts {
  int ints[MANY], seen[BINS];
  unsigned masks[BINS];
  long longs[BINS];
  unsigned long bits[BINS];
  float floats[BINS];
  double doubles[BINS];
  struct { int hits, misses; } cells[BINS];
} s;
struct view { int *bins, *same; };

/* There are more addresses than slots. */
static void many_addresses(void) {
#pragma acc parallel loop copy(s) if(on) /* optimised: tally */
  for (int i = 0; i < N; i++) {
    if (i % 11 == 0) continue;
#pragma acc atomic
    s.ints[i * 520 % MANY] += i;
#pragma acc atomic
    s.ints[i % 3 * 1024] -= 2;
#pragma acc atomic
    s.cells[i % BINS].misses--;
  }
}

static void operators(void) {
#pragma acc parallel loop copy(s) if(on) /* optimised: tally */
  for (int i = 0; i < N; i++)
#pragma acc atomic
    s.masks[i % BINS] &= ~(1u << i % 24);
#pragma acc parallel loop copy(s) if(on) /* optimised: tally */
  for (int i = 0; i < N; i++)
#pragma acc atomic
    s.bits[i % BINS] |= 1ul << i % 60;
#pragma acc parallel loop copy(s) if(on) /* optimised: tally */
  for (int i = 0; i < N; i++)
#pragma acc atomic
    s.longs[i % BINS] ^= -1000003L * i * i;
#pragma acc parallel loop copy(s) if(on) /* optimised: tally */
  for (int i = 0; i < N; i++)
#pragma acc atomic
    s.floats[i % BINS] *= i % 999 ? 1.0f : -2.0f;
#pragma acc parallel loop copy(s) if(on) /* optimised: tally */
  for (int i = 0; i < N; i++)
#pragma acc atomic
    s.doubles[i % BINS] -= 0.25 * i;
}

/* The type of the operand is not that of the target. */
static void conversions(void) {
#pragma acc parallel loop copy(s) if(on)
  for (int i = 0; i < N; i++)
#pragma acc atomic
    s.longs[i % BINS] -= (unsigned)i;
#pragma acc parallel loop copy(s) if(on)
  for (int i = 0; i < N; i++)
#pragma acc atomic
    s.ints[i % BINS] += -0.5;
#pragma acc parallel loop copy(s) if(on)
  for (int i = 0; i < N; i++)
#pragma acc atomic
    s.seen[i % BINS] = 7 - s.seen[i % BINS];
}

static void gangs_and_lanes(void) {
  struct counts *p = &s;
  int total = 0;
#pragma acc parallel loop gang copy(p[0:1]) reduction(+:total) if(on) /* optimised: tally */
  for (int row = 0; row < 200; row++) {
#pragma acc atomic
    p->cells[row % BINS].hits++;
    total += row;
#pragma acc loop vector
    for (int c = 0; c < row; c++)
#pragma acc atomic
      p->ints[row * c % MANY] += p->seen[c % BINS];
  }
  s.seen[0] = total;
}

/* An iteration reads its own update: by the same name, through a pointer, and through another member. */
static void reads_back(void) {
  int *same = s.ints;
  struct view v = {s.ints, s.ints};
#pragma acc data copy(s) if(on)
  {
#pragma acc parallel loop if(on)
    for (int i = 0; i < N; i++) {
#pragma acc atomic
      s.ints[i] += 3;
      s.ints[N + i] += s.ints[i];
    }
#pragma acc parallel loop present(same[0:MANY]) if(on)
    for (int i = 0; i < N; i++) {
#pragma acc atomic
      s.ints[i] += 5;
      same[N + i] += same[i];
    }
#pragma acc parallel loop copyin(v, v.bins[0:MANY], v.same[0:MANY]) if(on)
    for (int i = 0; i < N; i++) {
#pragma acc atomic
      v.bins[i] += 7;
      v.same[N + i] += v.same[i];
    }
#pragma acc parallel loop copyin(v, v.bins[0:MANY]) if(on)
    for (int i = 0; i < N; i++) {
#pragma acc atomic
      v.bins[i] += 9;
#pragma acc atomic
      s.seen[i % BINS] += s.ints[i];
    }
#pragma acc parallel loop if(on)
    for (int i = 0; i < N; i++) {
      const int *own = &s.ints[i];
#pragma acc atomic
      s.ints[i] += 11;
#pragma acc atomic
      s.seen[*own % BINS]++;
    }
  }
}

/* The updates go to a private copy, and the original stays as it is. */
static void private_copy(void) {
  struct { int bins[BINS]; } own = {{0}};
#pragma acc parallel loop firstprivate(own) if(on)
  for (int i = 0; i < N * on; i++)
#pragma acc atomic
    own.bins[i % BINS]++;
#ifdef _OPENACC
  s.seen[0] = own.bins[0];
#endif
}

int main(void) {
  void (*runs[])(void) = {many_addresses, operators, conversions, gangs_and_lanes, reads_back, private_copy};
  static struct counts on_host;
  int failures = 0;
  for (int r = 0; r < 6; r++) {
    for (on = 0; on < 2; on++) {
      on_host = s;
      memset(&s, 0, sizeof s);
      for (int b = 0; b < BINS; b++) s.ints[b] = N, s.seen[b] = b, s.masks[b] = ~0u, s.floats[b] = s.doubles[b] = b;
      runs[r]();
    }
    if (memcmp(&s, &on_host, sizeof s)) failures++, printf("function %d differs\n", r);
  }
  return failures || puts("PASS") < 0;
}
