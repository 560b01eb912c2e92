/* Every C form of atomic read, write, update and capture under contention, on each type, with mixed-type operands
   and with side effects and calls in the subscripts. */
/* targets: cpu cuda */
#include <complex.h>
#include <stdio.h>
#define N 777
#define CHECK(condition) if (!(condition)) return printf("line %d\n", __LINE__), 1

struct tally { char tag; short small; long count; };

#pragma acc routine seq
static int bin(int i) { return i % 3; }

static int is_permutation(const int *values, int first) {
  char seen[N] = {0};
  for (int i = 0; i < N; i++) {
    if (values[i] < first || values[i] >= first + N || seen[values[i] - first]++) return 0;
  }
  return 1;
}

static int updates(void) {
  int up = 0, down = 0, flip = 1, bins[3] = {0}, truncated = 0, steps[N];
  unsigned bits[4] = {~0u, 0, 0, 1}, shifted = 1u << 31;
  unsigned char wraps = 0;
  long long wide = 0;
  float single = 0;
  double scaled = 1, halved = 1024, inverse = 4;
  double complex z = 0;
  struct tally tally = {'t', 0, 0};
#pragma acc parallel loop copy(up, down, flip, truncated, shifted, wraps, wide, single, scaled, halved, inverse, z)
  for (int i = 0; i < N; i++) {
    int k = i % 3;
#pragma acc atomic
    up++;
#pragma acc atomic update
    --down;
#pragma acc atomic
    flip = 10 - flip;
#pragma acc atomic
    bins[bin(i)] = bins[bin(i)] + 1;
#pragma acc atomic
    bins[k++] += bin(4);
    steps[i] = k;
#pragma acc atomic
    truncated += 1.5;
#pragma acc atomic
    bits[0] &= ~(1u << i % 8);
#pragma acc atomic
    bits[1] = 1u << i % 8 | bits[1];
#pragma acc atomic
    bits[2] ^= 5;
#pragma acc atomic
    bits[3] <<= i < 5;
#pragma acc atomic
    shifted = shifted >> (i < 4);
#pragma acc atomic
    wraps += 3;
#pragma acc atomic
    wide = wide - i + (1LL << 33);
#pragma acc atomic
    single -= 0.5f;
#pragma acc atomic
    scaled *= i < 10 ? 2 : 1;
#pragma acc atomic
    halved /= i < 3 ? 2 : 1;
#pragma acc atomic
    inverse = 8 / inverse;
#pragma acc atomic
    z += 1 + 2 * I;
#pragma acc atomic
    tally.small++;
#pragma acc atomic
    tally.count -= i;
  }
  CHECK(up == N && down == -N && flip == 9 && truncated == N && steps[4] == 2);
  CHECK(bins[0] == 2 * N / 3 && bins[1] == bins[0] && bins[2] == bins[0]);
  CHECK(bits[0] == ~255u && bits[1] == 255 && bits[2] == 5 && bits[3] == 32 && shifted == 1u << 27);
  CHECK(wraps == 3 * N % 256 && wide == N * (1LL << 33) - N * (N - 1) / 2 && single == -0.5f * N);
  CHECK(scaled == 1024 && halved == 128 && inverse == 2 && z == N + 2 * N * I);
  CHECK(tally.tag == 't' && tally.small == N && tally.count == -N * (N - 1) / 2);
  return 0;
}

static int captures(void) {
  int x[10] = {0}, v[10][N], last = -1, ones[N], *counter = &x[9];
  double seen[N];
  for (int i = 0; i < N; i++) ones[i] = 1;
#pragma acc parallel loop copy(x, last) present(counter[0:1])
  for (int i = 0; i < N; i++) {
#pragma acc atomic capture
    v[0][i] = x[0]++;
#pragma acc atomic capture
    v[1][i] = ++x[1];
#pragma acc atomic capture
    v[2][i] = x[2] += ones[i];
#pragma acc atomic capture
    v[3][i] = x[3] = ones[i] + x[3];
#pragma acc atomic capture
    { v[4][i] = x[4]; x[4] -= 1; }
#pragma acc atomic capture
    { x[5] = x[5] - 1; v[5][i] = x[5]; }
#pragma acc atomic capture
    { v[6][i] = x[6]; x[6] = i + 1; }
#pragma acc atomic capture
    { x[7]--; v[7][i] = x[7]; }
#pragma acc atomic capture
    { v[8][i] = x[8 + bin(3)]; x[8 + bin(3)] += bin(1); }
#pragma acc atomic capture
    v[9][i] = (*counter)++;
#pragma acc atomic write
    last = bin(i);
#pragma acc atomic read
    seen[i] = last;
  }
  const int first[10] = {0, 1, 1, 1, 1 - N, -N, 0, -N, 0, 0};
  long swapped = x[6];
  for (int form = 0; form < 10; form++) CHECK(form == 6 || is_permutation(v[form], first[form]));
  for (int i = 0; i < N; i++) {
    swapped += v[6][i];
    CHECK(seen[i] == 0 || seen[i] == 1 || seen[i] == 2);
  }
  CHECK(swapped == N * (N + 1) / 2 && last >= 0 && x[9] == N);
  return 0;
}

/* The target's subscript takes a branch to compute. */
static int chosen_target(void) {
  int counts[3] = {0};
#pragma acc parallel loop copy(counts)
  for (int i = 0; i < N; i++) {
#pragma acc atomic
    counts[i ? bin(1) : 0] = counts[i ? bin(1) : 0] + 1;
  }
  CHECK(counts[0] == 1 && counts[1] == N - 1);
  return 0;
}

int main(void) {
  if (updates() || captures() || chosen_target()) return 1;
  puts("PASS");
  return 0;
}
