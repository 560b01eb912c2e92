void f(int n, const float *a, float *b) {
#pragma acc parallel loop present(a, b)
  for (int i = 0; i < n; i++)
    if (a[i] > 0) b[i] = a[i];
}
