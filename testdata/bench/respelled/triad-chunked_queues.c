/* The triad as a plasma code's field update: size_t ranges, one chunk on each async queue, one wait at the end. */
#include "bench.h"

typedef double real_t;

typedef struct {
  size_t first, count;
  int queue;
} chunk_t;

enum { NUM_QUEUES = 4, CHUNK_ALIGN = 512 };

static void partition(size_t n, chunk_t chunks[NUM_QUEUES]) {
  const size_t share = n / NUM_QUEUES / CHUNK_ALIGN * CHUNK_ALIGN;
  for (int q = 0; q < NUM_QUEUES; ++q)
    chunks[q] = (chunk_t){q * share, q == NUM_QUEUES - 1 ? n - q * share : share, q + 1};
}

static void advance_field(const chunk_t *chunk, real_t dt, real_t *f_new, const real_t *f_old, const real_t *rhs) {
  const size_t first = chunk->first, count = chunk->count;
#pragma acc parallel loop gang vector async(chunk->queue) \
    present(f_new[first:count], f_old[first:count], rhs[first:count])
  for (size_t ip = first; ip < first + count; ++ip) {
    real_t f = f_old[ip];
    f += dt * rhs[ip];
    f_new[ip] = f;
  }
}

int main(int argc, char **argv) {
  const size_t n = bench_small(argc, argv) ? 10007 : 32000000;
  const real_t dt = 3;
  real_t *f_new = malloc(n * sizeof *f_new), *f_old = malloc(n * sizeof *f_old), *rhs = malloc(n * sizeof *rhs);
  chunk_t chunks[NUM_QUEUES];
  partition(n, chunks);
  for (size_t i = 0; i < n; ++i) {
    f_old[i] = noise(i, 1);
    rhs[i] = noise(i, 2);
  }

#pragma acc enter data copyin(f_old[0:n], rhs[0:n]) create(f_new[0:n])
  while (bench_repeat()) {
    for (int q = 0; q < NUM_QUEUES; ++q)
      advance_field(&chunks[q], dt, f_new, f_old, rhs);
#pragma acc wait
  }
#pragma acc exit data copyout(f_new[0:n]) delete(f_old[0:n], rhs[0:n])

  double checksum = 0;
  for (size_t i = 0; i < n; ++i) {
    expect(f_new[i], f_old[i] + dt * rhs[i], 1e-14);
    checksum += fabs(f_new[i]) * checksum_weight(i);
  }
  return bench_report("triad", checksum);
}
