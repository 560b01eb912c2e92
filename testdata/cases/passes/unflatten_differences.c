/* A flat loop runs as a nest if it finds its column by subtraction. Expressions that only look alike keep their values. */
#include <stdio.h>
#include <string.h>
enum { SIZE = 700, WAYS = 8 };

static void work(int on, int nx, int ny, int total, long (*out)[SIZE]) {
  const size_t width = nx;
#pragma acc data copy(out[0 : WAYS]) if (on)
  {
#pragma acc parallel loop if (on) /* optimised: unflatten */
    for (int p = 0; p < total; p++) {
      const int row = p / nx, column = p - row * nx;
      out[0][p] = column + 100 * row + 10000 * (p - nx * row - 9) + (row * nx - p);
    }
#pragma acc parallel loop if (on) /* optimised: unflatten */
    for (size_t p = 0; p < (size_t)total; p++) {
      const size_t row = p / width;
      out[1][p] = p - row * width + 100 * row + (p - row * width - 3) / 2;
    }
#pragma acc parallel loop if (on) /* optimised: unflatten */
    for (int p = 0; p < total; p++) {
      const int k = p / (nx * ny), j = (p - k * nx * ny) / nx, i = p - k * nx * ny - j * nx;
      out[2][p] = i + 100 * j + 10000 * k;
    }
    /* Negative dividends, and a difference that is wider or narrower than its quotient. */
#pragma acc parallel loop if (on) /* optimised: unflatten */
    for (int p = 0; p < total; p++) {
      const int q = p - 50, row = p / nx;
      const long wide = p * 3000000000L;
      out[3][p] = p - row * nx + 7 * row + 100 * (q - q / ny * ny);
      out[3][p] += 10000 * (q - (long)(q / nx) * nx) + (int)(wide - wide / nx * nx);
    }
#pragma acc parallel loop if (on)
    for (int p = 0; p < total; p++) {
      const int q = p - 50;
      const unsigned u = q;
      out[4][p] = p - p / nx * nx + (q - q / width * width) + 100 * (q - (long)(u / ny) * ny) + ((long)u - u / 7 * 7L);
    }
    /* The row changes between the quotient and the difference. */
#pragma acc parallel loop if (on)
    for (int p = 0; p < total; p++) {
      int row = p / nx, length = nx;
      if (p % 3 == 0) row--;
      out[5][p] = p - row * nx;
      row = p / length, length++;
      out[5][p] += 100 * (p - row * length);
    }
#pragma acc parallel loop if (on)
    for (int p = -20; p < total - 20; p++) out[6][p + 20] = p - p / nx * nx + 100 * (p / nx) + 10000 * (p + 20 - (p + 20) / nx * nx);
#pragma acc parallel loop if (on)
    for (int p = 0; p < total; p++) {
      const long row = p / width;
      const int column = p - row * width;
      out[7][p] = column + 100 * row + (p - p / nx * nx + 4000000000L - 1) + (p - (int)row * nx - 1u);
    }
  }
}

int main(void) {
  const int shapes[][3] = {{5, 7, 5 * 7 * 9}, {33, 4, 33 * 4 * 5}, {5, 7, 23}, {-5, 7, 70}, {5, -7, 70}, {1, 1, 9}, {0, 0, 0}};
  static long out[2][WAYS][SIZE];
  int failures = 0;
  for (size_t n = 0; n < sizeof shapes / sizeof *shapes; n++) {
    for (int on = 0; on < 2; on++) work(on, shapes[n][0], shapes[n][1], shapes[n][2], out[on]);
    for (int way = 0; way < WAYS; way++)
      if (memcmp(out[0][way], out[1][way], sizeof out[0][way])) failures++, printf("loop %d differs with shape %zu\n", way, n);
  }
  return failures || puts("PASS") < 0;
}
