/* Dot product as a lattice library's linear algebra layer writes it: directives behind _Pragma macros, a size_t
   index, and a wrapper that passes device pointers to the kernel. */
#include "bench.h"

#define PRAGMA(text) _Pragma(#text)
#define ACC_SUM_LOOP(total, ...) \
  PRAGMA(acc parallel loop gang vector vector_length(256) reduction(+ : total) deviceptr(__VA_ARGS__))
#define FOR_SITES(site, first, last) for (size_t site = (first); site < (last); ++site)

typedef double real_t;

typedef struct {
  size_t volume;
  real_t *data;
} scalar_field;

static scalar_field field_create(size_t volume, int seed) {
  real_t *data = malloc(volume * sizeof *data);
  FOR_SITES(site, 0, volume) data[site] = noise(site, seed);
#pragma acc enter data copyin(data[0:volume])
  return (scalar_field){volume, data};
}

static void field_destroy(scalar_field *f) {
  real_t *data = f->data;
#pragma acc exit data delete(data[0:f->volume])
  free(data);
}

static double scalar_prod_kernel(const real_t *restrict s, const real_t *restrict r, size_t first, size_t last) {
  double total = 0.0;
  ACC_SUM_LOOP(total, s, r)
  FOR_SITES(site, first, last) {
    const real_t *ps = s + site, *pr = r + site;
    total = total + (*ps) * (*pr);
  }
  return total;
}

static double scalar_prod(const scalar_field *a, const scalar_field *b) {
  const real_t *s = a->data, *r = b->data;
  const size_t volume = a->volume;
  double local;
#pragma acc host_data use_device(s, r)
  {
    local = scalar_prod_kernel(s, r, 0, volume);
  }
  return local;
}

int main(int argc, char **argv) {
  size_t n = bench_small(argc, argv) ? 10007 : 40000000;
  scalar_field x = field_create(n, 1), y = field_create(n, 2);
  double got = 0, want = 0;
  FOR_SITES(site, 0, n) want += x.data[site] * y.data[site];

  while (bench_repeat())
    got = scalar_prod(&x, &y);

  field_destroy(&x);
  field_destroy(&y);
  expect(got, want, 1e-10);
  return bench_report("dot", got);
}
