/* A copy whose strides are known only at run time reaches every element, whatever the shape and the order of axes. */
#include <stdio.h>
#include <stdlib.h>

static void copy(int planes, int rows, int columns, const int *in, int *out, long row_stride, long column_stride) {
  const long size = (long)rows * columns;
#pragma acc parallel loop collapse(3) copyin(in[0 : planes * size]) copy(out[0 : planes * size])
  for (int plane = 0; plane < planes; plane++)
    for (int row = 0; row < rows; row++)
      for (int column = 0; column < columns; column++)
        out[plane * size + row * row_stride + column * column_stride] += in[plane * size + row * columns + column];
}

int main(void) {
  const int shapes[][3] = {{1, 1, 1}, {3, 2, 700}, {2, 700, 3}, {5, 37, 41}, {1, 1201, 1003}};
  for (int s = 0; s < 5; s++) {
    const int planes = shapes[s][0], rows = shapes[s][1], columns = shapes[s][2], size = rows * columns;
    int *in = malloc(planes * size * sizeof *in), *out = calloc(planes * size, sizeof *out);
    for (int p = 0; p < planes * size; p++) in[p] = p;
    copy(planes, rows, columns, in, out, 1, rows);
    copy(planes, rows, columns, in, out, columns, 1);
    for (int p = 0; p < planes * size; p++)
      if (out[p] != p + p / size * size + p % size % rows * columns + p % size / rows) return printf("FAIL: shape %d\n", s), 1;
    free(in), free(out);
  }
  puts("PASS");
}
