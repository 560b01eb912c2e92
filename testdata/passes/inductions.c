void f(int rows, const int *length, const float *a, float *sums) {
#pragma acc parallel loop present(length, a, sums)
  for (int row = 0; row < rows; row++) {
    const float *p = a + 100 * row;
    float sum = 0;
    int n = length[row];
    while (n--) sum += *p++;
    sums[row] = sum;
  }
}
