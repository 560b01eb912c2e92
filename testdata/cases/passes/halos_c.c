/* `cache` on pointers to rows, and on a subscript that wraps around. */
#include <stdio.h>
#include <string.h>
enum { ROWS = 270, COLUMNS = 299, LENGTH = 40000 };
static float grid[ROWS][COLUMNS], blurred[ROWS][COLUMNS];

static void blur(int rows, int columns, float (*from)[columns], float (*to)[columns]) {
#pragma acc parallel loop collapse(2) copyin(from[0:rows]) copy(to[0:rows]) /* optimised: cache */
  for (int j = 2; j < rows - 2; j++)
    for (int i = 2; i < columns - 2; i++) {
#pragma acc cache(from[j - 2:5][i - 2:5])
      float sum = 0;
      for (int y = -2; y <= 2; y++)
        for (int x = 0; x < 5; x++) sum += (3 + y) * (1 + x) * from[j + y][i + x - 2];
      to[j][i] = sum;
    }
}

int main(void) {
  for (int j = 0; j < ROWS; j++)
    for (int i = 0; i < COLUMNS; i++) grid[j][i] = (3 * i + 7 * j) % 19;
  blur(ROWS, COLUMNS, grid, blurred);
  for (int j = 2; j < ROWS - 2; j++)
    for (int i = 2; i < COLUMNS - 2; i++) {
      float want = 0;
      for (int p = 0; p < 25; p++) want += (1 + p / 5) * (1 + p % 5) * grid[j + p / 5 - 2][i + p % 5 - 2];
      if (blurred[j][i] != want) return printf("blurred[%d][%d] = %g, want %g\n", j, i, blurred[j][i], want), 1;
    }

  /* With no directive, a filter's points share their loads in registers. */
  static float again[ROWS][COLUMNS];
#pragma acc parallel loop collapse(2) copy(again) /* optimised: coarsen */
  for (int j = 2; j < ROWS - 2; j++)
    for (int i = 2; i < COLUMNS - 2; i++)
      for (int y = -2; y <= 2; y++)
        for (int x = 0; x < 5; x++) again[j][i] += (3 + y) * (1 + x) * grid[j + y][i + x - 2];
  if (memcmp(again, blurred, sizeof again)) return puts("filter"), 1;

  static int ring[256], step[LENGTH];
  for (int i = 0; i < 256; i++) ring[i] = i;
#pragma acc parallel loop
  for (int i = 0; i < LENGTH; i++) {
#pragma acc cache(ring[0:256])
    step[i] = ring[(unsigned char)(i + 1)] - ring[(unsigned char)i];
  }
  for (int i = 0; i < LENGTH; i++)
    if (step[i] != (i % 256 == 255 ? -255 : 1)) return printf("step[%d] = %d\n", i, step[i]), 1;
  puts("PASS");
}
