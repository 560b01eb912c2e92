/* Dot product as a solver library writes it: vectors are handles with an operations table, accessor macros reach
   their contents, indices have 64 bits, and _Pragma macros hide the directives. */
#include "bench.h"

typedef double real_t;
typedef int64_t index_t;

#define PRAGMA(text) _Pragma(#text)
#define DEVICE_SUM_LOOP(total, ...) PRAGMA(acc parallel loop reduction(+ : total) present(__VA_ARGS__))

typedef struct vector_s *vector_t;

typedef struct {
  real_t (*dot)(vector_t, vector_t);
} vector_ops;

struct vector_s {
  void *content;
  const vector_ops *ops;
};

typedef struct {
  index_t length;
  real_t *data;
} dense_content;

#define VEC_CONTENT(v) ((dense_content *)(v)->content)
#define VEC_LENGTH(v) (VEC_CONTENT(v)->length)
#define VEC_DATA(v) (VEC_CONTENT(v)->data)
#define ZERO ((real_t)0.0)

static real_t dense_dot(vector_t x, vector_t y) {
  index_t i, n;
  real_t sum, *xd, *yd;

  n = VEC_LENGTH(x);
  xd = VEC_DATA(x);
  yd = VEC_DATA(y);
  sum = ZERO;

  DEVICE_SUM_LOOP(sum, xd[0:n], yd[0:n])
  for (i = 0; i < n; ++i)
    sum += xd[i] * yd[i];

  return sum;
}

static const vector_ops dense_ops = {dense_dot};

static vector_t dense_random(index_t n, int seed) {
  real_t *data = malloc(n * sizeof *data);
  for (index_t i = 0; i < n; ++i)
    data[i] = noise(i, seed);
#pragma acc enter data copyin(data[0:n])

  vector_t v = malloc(sizeof *v);
  v->content = malloc(sizeof(dense_content));
  v->ops = &dense_ops;
  VEC_LENGTH(v) = n;
  VEC_DATA(v) = data;
  return v;
}

static void dense_destroy(vector_t v) {
  real_t *data = VEC_DATA(v);
#pragma acc exit data delete(data[0:VEC_LENGTH(v)])
  free(data);
  free(v->content);
  free(v);
}

int main(int argc, char **argv) {
  index_t n = bench_small(argc, argv) ? 10007 : 40000000;
  vector_t x = dense_random(n, 1), y = dense_random(n, 2);
  real_t got = ZERO, want = ZERO;

  while (bench_repeat())
    got = x->ops->dot(x, y);

  for (index_t i = 0; i < n; ++i)
    want += VEC_DATA(x)[i] * VEC_DATA(y)[i];
  expect(got, want, 1e-10);
  dense_destroy(x);
  dense_destroy(y);
  return bench_report("dot", got);
}
