/* Reductions of arrays, sections, elements and structs, and sections of pointers in private and firstprivate. */
#include <stdio.h>
#include <stdlib.h>
#define N 1003
#define CHECK(condition) if (!(condition)) return printf("line %d\n", __LINE__), 1

struct moments { int count; double sum[2]; };

int main(void) {
  int bins[7] = {100}, part[6] = {-1, 0, 0, 0, 0, -1}, tops[2][3] = {{0}}, one[3] = {0}, width = 5, k = 1;
  long *heap = calloc(width + 2, sizeof *heap);
  struct moments moments = {1, {0, 0.5}};
#pragma acc parallel loop reduction(+ : bins, part[1:4], one[k], heap[2:width], moments) reduction(max : tops)
  for (int i = 0; i < N; i++) {
    bins[i % 7] += 1;
    part[1 + i % 4] += 1;
    one[k] += 2;
    heap[2 + i % width] += i;
    moments.count++;
    moments.sum[i % 2] += 0.5;
    if (i > tops[i % 2][i % 3]) tops[i % 2][i % 3] = i;
  }
  CHECK(bins[0] == 244 && bins[6] == 143 && part[0] == -1 && part[1] == 251 && part[4] == 250 && part[5] == -1);
  CHECK(one[0] == 0 && one[1] == 2 * N && tops[0][0] == 1002 && tops[1][2] == 1001);
  CHECK(heap[1] == 0 && heap[2] == 5 * 200 * 201 / 2 && heap[2] + heap[3] + heap[4] + heap[5] + heap[6] == N * (N - 1) / 2);
  CHECK(moments.count == N + 1 && moments.sum[0] == 251 && moments.sum[1] == 251);

  int rows[20][4];
#pragma acc parallel loop gang copyout(rows)
  for (int j = 0; j < 20; j++) {
    int sums[4] = {j, 0, 0, 0};
#pragma acc loop vector reduction(+ : sums)
    for (int i = 0; i < 400; i++) sums[i % 4] += j;
    for (int i = 0; i < 4; i++) rows[j][i] = sums[i];
  }
  for (int j = 0; j < 20; j++) CHECK(rows[j][0] == 101 * j && rows[j][3] == 100 * j);

  int *scratch = calloc(width + 1, sizeof *scratch), *table = calloc(width, sizeof *table), out[N];
  for (int i = 0; i < width; i++) table[i] = i + 1;
#pragma acc parallel loop private(scratch[1:width]) firstprivate(table[0:width]) copyout(out)
  for (int i = 0; i < N; i++) {
    for (int j = 1; j <= width; j++) scratch[j] = i * table[j - 1];
    out[i] = scratch[1] + scratch[width];
  }
  for (int i = 0; i < N; i++) CHECK(out[i] == 6 * i);
#pragma acc parallel num_gangs(6) private(scratch[0:width])
#pragma acc loop gang
  for (int j = 0; j < 20; j++) {
#pragma acc loop vector
    for (int i = 0; i < width; i++) scratch[i] = i + j;
    out[j] = scratch[width - 1];
  }
  for (int j = 0; j < 20; j++) CHECK(out[j] == j + width - 1 && scratch[1] == 0);
  free(heap), free(scratch), free(table);
  puts("PASS");
  return 0;
}
