/* Reductions on members and elements, beside other uses of the same variable, against the host's results. */
#include <stdio.h>
#include <string.h>
#define N 70

struct totals {
  double scale, sum;
  struct { int least, most; } range;
  long bins[4], *counts;
};

static struct totals global;
static double weight(int i) { return global.scale * i; }
static void add(double *sum, double term) { *sum += term; }

#pragma acc routine vector
static void add_row(double *y, int i) {
#pragma acc loop vector reduction(+:y[i])
  for (int j = 0; j < N; j++) y[i] += j;
}

struct results {
  struct totals s, through, mapped, global;
  double moments[4], rows[N], solved[N], columns[3];
  long counts[3];
};

static void evaluate(struct results *out, int on_device) {
  struct totals s = {2, 1, {N, -1}, {1, 2, 3, 4}, out->counts}, mapped = s, *p = &out->through;
  double moments[4] = {1, 2, 3, 4}, columns[3] = {0}, *rows = out->rows, *y = out->solved;
  global = *p = s;

#pragma acc parallel loop reduction(+:s.sum, s.bins) reduction(min:s.range.least) reduction(max:s.range.most) if(on_device)
  for (int i = 3; i < N; i++) {
    s.sum += s.scale * i;
    s.bins[i % 4]++;
    if (i < s.range.least) s.range.least = i;
    if (i > s.range.most) s.range.most = i;
  }
#pragma acc parallel loop reduction(+:s.counts[0:3]) if(on_device)
  for (int i = 0; i < N; i++) s.counts[i % 3] += i;
#pragma acc parallel loop gang reduction(+:p->sum) if(on_device)
  for (int i = 0; i < N; i++) {
#pragma acc loop vector reduction(+:p->sum)
    for (int j = 0; j < i; j++) p->sum += p->scale * j;
  }
#pragma acc parallel loop reduction(+:moments[0], moments[2]) reduction(max:moments[1]) if(on_device)
  for (int i = 0; i < N; i++) {
    moments[0] += i, moments[2] += moments[3] * i;
    moments[1] = i > moments[1] ? i : moments[1];
  }
#pragma acc parallel loop reduction(+:global.sum) if(on_device)
  for (int i = 0; i < N; i++) global.sum += weight(i);
  double *last = &moments[3];
#pragma acc parallel loop reduction(+:last[0]) if(on_device)
  for (int i = 0; i < N; i++) add(last, i);

#pragma acc data copy(mapped, rows[0:N], y[0:N]) if(on_device)
  {
#pragma acc kernels if(on_device)
    {
      mapped.sum = 5;
#pragma acc loop independent reduction(+:mapped.sum)
      for (int i = 0; i < N; i++) mapped.sum += i;
      for (int i = 0; i < N; i++) rows[i] = mapped.sum * mapped.scale, y[i] = i % 3;
    }
#pragma acc parallel loop gang if(on_device)
    for (int i = 0; i < N; i++) {
      double own[2] = {i, 1};
#pragma acc loop vector reduction(+:rows[i], own[1])
      for (int j = 0; j < i; j++) rows[i] += j, own[1] += own[0];
      rows[i] += own[1];
    }
#pragma acc parallel loop gang if(on_device)
    for (int i = 0; i < N; i++) add_row(rows, i);
#pragma acc parallel loop gang if(on_device)
    for (double *row = rows; row < rows + N; row++) {
#pragma acc loop vector reduction(+:row[0])
      for (int j = 0; j < N; j++) row[0] += j;
    }
    for (int k = 1; k < 20; k++) {
#pragma acc parallel loop reduction(+:y[k]) if(on_device)
      for (int j = 0; j < k; j++) y[k] += y[j];
    }
  }
#pragma acc parallel num_gangs(3) if(on_device)
  for (int k = 0; k < 3; k++) {
#pragma acc loop gang reduction(+:columns[k])
    for (int i = 0; i < N; i++) columns[k] += i * k;
  }

  out->s = s, out->mapped = mapped, out->global = global;
  out->s.counts = out->through.counts = out->mapped.counts = out->global.counts = NULL;
  memcpy(out->moments, moments, sizeof moments);
  memcpy(out->columns, columns, sizeof columns);
}

int main(void) {
  static struct results got, want;
  evaluate(&got, 1);
  evaluate(&want, 0);
  if (want.s.sum != 1 + N * (N - 1) - 6) return printf("the host's sum is %g\n", want.s.sum), 1;
  for (size_t at = 0; at < sizeof got; at++)
    if (((char *)&got)[at] != ((char *)&want)[at]) return printf("the results differ at byte %zu\n", at), 1;
  puts("PASS");
  return 0;
}
