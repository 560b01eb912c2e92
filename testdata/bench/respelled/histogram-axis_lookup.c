/* Histogram as a particle code's spectrum diagnostic: a struct describes the axis and its overflow policy, and a
   routine returns a status and the bin through a pointer. */
#include "bench.h"
#include <stdbool.h>

#define BINS 256

typedef enum { OVERFLOW_DISCARD, OVERFLOW_CLAMP } overflow_policy;

typedef struct {
  float lower, bins_per_unit;
  int nbins;
  overflow_policy overflow;
} axis_t;

typedef struct {
  axis_t axis;
  int *count;
} spectrum_t;

/* False if the value is to be left out. */
#pragma acc routine seq
static inline bool find_bin(const axis_t *axis, float value, int *bin) {
  int b = (int)floorf((value - axis->lower) * axis->bins_per_unit);

  if (b < 0 || b >= axis->nbins) {
    if (axis->overflow == OVERFLOW_DISCARD)
      return false;
    b = b < 0 ? 0 : axis->nbins - 1;
  }
  *bin = b;
  return true;
}

static void spectrum_fill(spectrum_t *s, const float *energy, long np) {
#pragma acc data present(s[0:1], energy[0:np])
  {
#pragma acc parallel loop
    for (int b = 0; b < s->axis.nbins; b++)
      s->count[b] = 0;

#pragma acc parallel loop
    for (long ip = 0; ip < np; ip++) {
      int bin;
      if (!find_bin(&s->axis, energy[ip], &bin))
        continue;
#pragma acc atomic
      s->count[bin] += 1;
    }
  }
}

static spectrum_t *spectrum_create(float lower, float upper, int nbins, overflow_policy overflow) {
  spectrum_t *s = malloc(sizeof *s);
  s->axis = (axis_t){lower, nbins / (upper - lower), nbins, overflow};
  s->count = calloc(nbins, sizeof *s->count);
#pragma acc enter data copyin(s[0:1])
#pragma acc enter data copyin(s->count[0:nbins])
  return s;
}

int main(int argc, char **argv) {
  long np = bench_small(argc, argv) ? 10007 : 100000000;
  float *energy = malloc(np * sizeof *energy);
  int want[BINS] = {0};
  for (long ip = 0; ip < np; ip++) {
    energy[ip] = noise(ip, 1) * noise(ip, 2);
    want[energy[ip] < 1 ? (int)(energy[ip] * BINS) : BINS - 1]++;
  }
  spectrum_t *s = spectrum_create(0.0f, 1.0f, BINS, OVERFLOW_CLAMP);

#pragma acc data copyin(energy[0:np])
  {
    while (bench_repeat())
      spectrum_fill(s, energy, np);
  }
#pragma acc exit data copyout(s->count[0:BINS])
#pragma acc exit data delete(s[0:1])

  double checksum = 0;
  for (int b = 0; b < BINS; b++) {
    expect(s->count[b], want[b], 0);
    checksum += s->count[b] * checksum_weight(b);
  }
  return bench_report("histogram", checksum);
}
