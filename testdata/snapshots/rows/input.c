/* Code between a gang loop and a vector loop, with a routine; then a loop whose pointers may overlap. */
#pragma acc routine seq
static float square(float x) { return x * x; }

void row_norms(int rows, int columns, const float *restrict matrix, float *restrict norms) {
#pragma acc parallel loop gang copyin(matrix[0 : rows * columns]) copyout(norms[0 : rows])
  for (int row = 0; row < rows; row++) {
    float sum = 0;
#pragma acc loop vector reduction(+ : sum)
    for (int column = 0; column < columns; column++) sum += square(matrix[row * columns + column]);
    norms[row] = sum;
  }
}

void scale(int n, float factor, const float *from, float *to) {
#pragma acc kernels present(from[0 : n], to[0 : n]) async(1)
  for (int i = 0; i < n; i++) to[i] = factor * from[i];
}
