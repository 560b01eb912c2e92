void f(float a[100]) {
#pragma acc serial present(a[0:100]) async
  a[0] += 1;
#pragma acc serial present(a[0:100])
  a[1] = 0;
}
