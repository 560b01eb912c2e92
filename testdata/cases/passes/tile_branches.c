/* Tiled loops with switches, skipped trips and early stores. Each runs on the host, then on the device. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
enum { M = 17501, N = 150 };
static float x[M], f[M], g[M][3];
static int on;

static void several_flags(int kind, int flag) {
#pragma acc parallel loop if(on) /* optimised: tile */
  for (int i = 0; i < M; i++) {
    float sum = 0;
    for (int j = 0; j < N; j++) {
      float d = x[j] - x[i];
      switch (kind) {
      case 0: d *= 2; break;
      default: d = 1; break;
      case 1: case 3: d = -d; break;
      case 2: d += 3;
      }
      if (flag) d += 5;
      if (kind > flag) sum += 1;
      sum += d;
    }
    f[i] = sum;
  }
}

static void odd_switches(int kind, int flag) {
#pragma acc parallel loop if(on) /* optimised: tile */
  for (int i = 0; i < M; i++) {
    float sum = 0;
    for (int j = 0; j < N; j++) {
      float d = x[j] - x[i];
      switch (kind) {
      case 0: d *= 2; /* falls through */
      case 1: if (d > 3) break; d += 1; break;
      }
      switch (kind + flag) {
      case 1:; float shared = d + 1; d = 2 * shared; break;
      case 2: shared = d - 1, d = 3 * shared; break;
      }
      sum += d;
    }
    f[i] = sum;
  }
}

/* The trips that are skipped would divide by zero, or add a NaN. */
static void cutoffs(int kind, int flag) {
#pragma acc parallel loop if(on) /* optimised: tile */
  for (int i = 0; i < M; i++) {
    float sum = 0;
    for (int j = 0; j < N; j++) {
      float d = x[j] - x[i];
      if (d <= 0) continue;
      if (d > 40 + kind) continue;
      sum += floorf(sqrtf(d)) + 100 / (int)d + d / d;
    }
    f[i] = sum;
  }
}

/* The trips that are skipped would read past the end. */
static void short_operand(int kind, int flag) {
  int length = 40 * kind;
  float *weight = calloc(length + 1, sizeof *weight);
  for (int j = 0; j < length; j++) weight[j] = j % 3;
#pragma acc parallel loop copyin(weight[0:length]) if(on)
  for (int i = 0; i < M; i++) {
    float sum = 0;
    for (int j = 0; j < N; j++) {
      float d = x[j] - x[i];
      if (j >= length) continue;
      sum += d * weight[j];
    }
    f[i] = sum;
  }
  free(weight);
}

static void stores_first(int kind, int flag) {
#pragma acc parallel loop if(on) /* optimised: tile */
  for (int i = 0; i < M; i++) {
    g[i][0] += kind;
    if (flag) g[i][1]++;
    float sum = g[i][0];
    for (int j = 0; j < N; j++) sum += x[j] - x[i];
    f[i] = sum + g[i][1];
  }
}

static void reads_then_stores(int kind, int flag) {
#pragma acc parallel loop if(on)
  for (int i = 0; i < M; i++) {
    float sum = g[i][2];
    g[i][2] = kind;
    for (int j = 0; j < N; j++) sum += x[j] - x[i];
    f[i] = sum;
  }
}

int main(void) {
  void (*runs[])(int, int) = {several_flags, odd_switches, cutoffs, short_operand, stores_first, reads_then_stores};
  static float want_f[M], want_g[M][3];
  int failures = 0;
  for (int r = 0; r < 6; r++)
    for (int option = 0; option < (r < 2 ? 5 : 2); option++) {
      for (on = 0; on < 2; on++) {
        memcpy(want_f, f, sizeof f), memcpy(want_g, g, sizeof g);
        for (int i = 0; i < M; i++) x[i] = 37 * i % 101, f[i] = -1, g[i][0] = g[i][1] = g[i][2] = i % 5;
        runs[r](option, option % 2);
      }
      if (memcmp(want_f, f, sizeof f) || memcmp(want_g, g, sizeof g))
        failures++, printf("loop %d, option %d\n", r, option);
    }
  return failures || puts("PASS") < 0;
}
