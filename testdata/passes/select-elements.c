void f(int n, int dir, float *a) {
#pragma acc parallel loop present(a)
  for (int i = 0; i < n; i++) {
    float v[2] = {a[i], 1};
    v[dir] += 2;
    a[i] = v[0] * v[1];
  }
}
