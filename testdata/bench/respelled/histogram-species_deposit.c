/* Histogram as a particle-in-cell code's energy spectrum: deep-copied species and diagnostic structs, optional
   particle weights, and a deposit routine that holds the atomic. */
#include "bench.h"

#define BINS 256

typedef struct {
  int64_t np;
  float *energy;
  int *multiplicity; /* NULL if every particle counts once */
} t_species;

typedef struct {
  int nbins;
  float emin, rde; /* the lower edge, and bins per unit of energy */
  int *count;
} t_spectrum;

#pragma acc routine seq
static inline void deposit_ngp(int *buffer, int nbins, float position, int weight) {
  int cell = (int)floorf(position);
  cell = cell < 0 ? 0 : cell;
  cell = cell > nbins - 1 ? nbins - 1 : cell;
#pragma acc atomic
  buffer[cell] += weight;
}

static void spec_deposit_spectrum(const t_species *spec, t_spectrum *diag, int queue) {
  const int weighted = spec->multiplicity != NULL;

#pragma acc parallel loop present(diag[0:1]) async(queue)
  for (int b = 0; b < diag->nbins; b++)
    diag->count[b] = 0;

#pragma acc parallel loop gang vector vector_length(256) present(spec[0:1], diag[0:1]) async(queue)
  for (int64_t ip = 0; ip < spec->np; ip++) {
    const float position = (spec->energy[ip] - diag->emin) * diag->rde;
    deposit_ngp(diag->count, diag->nbins, position, weighted ? spec->multiplicity[ip] : 1);
  }
}

int main(int argc, char **argv) {
  const int64_t n = bench_small(argc, argv) ? 10007 : 100000000;
  const int queue = 2;
  t_species *spec = malloc(sizeof *spec);
  t_spectrum *diag = malloc(sizeof *diag);
  *spec = (t_species){.np = n, .energy = malloc(n * sizeof(float))};
  *diag = (t_spectrum){.nbins = BINS, .emin = 0, .rde = BINS, .count = malloc(BINS * sizeof(int))};
  int want[BINS] = {0};
  for (int64_t i = 0; i < n; i++) {
    float sample = spec->energy[i] = noise(i, 1) * noise(i, 2);
    want[sample < 1 ? (int)(sample * BINS) : BINS - 1]++;
  }

#pragma acc enter data copyin(spec[0:1], diag[0:1])
#pragma acc enter data copyin(spec->energy[0:n]) create(diag->count[0:BINS])
  while (bench_repeat()) {
    spec_deposit_spectrum(spec, diag, queue);
#pragma acc wait(queue)
  }
#pragma acc exit data copyout(diag->count[0:BINS]) delete(spec->energy[0:n])
#pragma acc exit data delete(spec[0:1], diag[0:1])

  double checksum = 0;
  for (int b = 0; b < BINS; b++) {
    expect(diag->count[b], want[b], 0);
    checksum += diag->count[b] * checksum_weight(b);
  }
  return bench_report("histogram", checksum);
}
