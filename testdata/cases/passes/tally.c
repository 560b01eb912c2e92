/* Histograms in kernels of several shapes, and under several names. Each runs on the host, then on the device. */
/* targets: cpu cuda */
#include <stdio.h>
#include <string.h>
enum { ROWS = 300, COLUMNS = 150, N = ROWS * COLUMNS, BINS = 32 };
static int on;
#ifdef _OPENACC
#define IS_OFFLOADED on
#else
#define IS_OFFLOADED 0
#endif

static void gangs_and_lanes(int *bins) {
  int total = 0;
#pragma acc parallel loop gang copy(bins[0:BINS]) reduction(+:total) if(on) /* optimised: tally */
  for (int row = 0; row < ROWS; row++) {
    int sum = 0;
#pragma acc atomic
    bins[row % 3] += 2;
#pragma acc loop vector reduction(+:sum)
    for (int c = 0; c < row % COLUMNS; c++) {
#pragma acc atomic
      bins[(row + c) % BINS]++;
      sum += c;
    }
    total += sum;
  }
  bins[BINS] = total;
}

/* Every gang runs the first statement. */
static void given_gangs(int *bins) {
  int share = IS_OFFLOADED ? 1 : 3;
#pragma acc parallel num_gangs(3) num_workers(2) vector_length(32) copy(bins[0:BINS]) if(on) /* optimised: tally */
  {
#pragma acc atomic
    bins[0] += share;
#pragma acc loop gang worker
    for (int row = 0; row < ROWS; row++)
#pragma acc loop vector
      for (int c = 0; c < COLUMNS; c++) {
#pragma acc atomic
        bins[row * c % BINS] += c;
      }
  }
}

struct histogram { int size, *bins; };

#pragma acc routine seq
static void add(int *bins, int at) {
#pragma acc atomic
  bins[at]++;
}

static void member(int *bins) {
  struct histogram h = {BINS, bins};
#pragma acc parallel loop copyin(h) copy(h.bins[0:BINS]) if(on) /* optimised: tally */
  for (int i = 0; i < N; i++) add(h.bins, i % h.size);
}

static void chosen_half(int *bins) {
#pragma acc parallel loop copy(bins[0:BINS]) if(on) /* optimised: tally */
  for (int i = 0; i < N; i++) add(i % 3 ? bins + 1 : bins + BINS - 1, i % 3 ? i % 7 : -(i % 5));
}

static void two_names(int *low, int *high) {
#pragma acc parallel loop present(low[0:BINS], high[0:BINS]) if(on)
  for (int i = 0; i < N; i++) add(i % 3 ? low : high, i % BINS);
}

/* An iteration reads its own update under the other name. */
static void reads_back(int *bins, int *same) {
#pragma acc parallel loop gang present(bins[0:BINS], same[0:2 * BINS]) if(on)
  for (int row = 0; row < BINS; row++) {
#pragma acc loop vector
    for (int c = 0; c < COLUMNS; c++) add(bins, row);
    same[BINS + row] = same[row];
  }
}

static void overlapping(int *bins) {
#pragma acc data copy(bins[0:2 * BINS]) if(on)
  two_names(bins, bins + 5), reads_back(bins, bins);
}

/* The gang's own copy is not the array to update. */
static void first_private(int *bins) {
#pragma acc data copy(bins[0:BINS]) if(on)
#pragma acc parallel loop gang firstprivate(bins[0:BINS]) if(on)
  for (int row = 0; row < ROWS * IS_OFFLOADED; row++)
#pragma acc loop vector
    for (int c = 0; c < COLUMNS; c++) add(bins, c % BINS);
}

int main(void) {
  void (*runs[])(int *) = {gangs_and_lanes, given_gangs, member, chosen_half, overlapping, first_private};
  int bins[2][2 * BINS], failures = 0;
  for (int r = 0; r < 6; r++) {
    for (on = 0; on < 2; on++) {
      for (int b = 0; b < 2 * BINS; b++) bins[on][b] = b;
      runs[r](bins[on]);
    }
    if (memcmp(bins[0], bins[1], sizeof bins[0])) failures++, printf("histogram %d\n", r);
  }
  return failures || puts("PASS") < 0;
}
