void f(int n, float a[n]) {
#pragma acc parallel loop gang
  for (int start = 0; start < n; start += 100)
#pragma acc loop vector
    for (int i = start; i < (start + 100 < n ? start + 100 : n); i++) a[i] = start;
}
