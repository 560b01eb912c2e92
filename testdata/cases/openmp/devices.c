/* OMP_DEFAULT_DEVICE, omp_set_default_device and the `device` clause, each of which may name the host.
   Needs separate device memory.
   environment: OMP_DEFAULT_DEVICE=2 ACCX_CPU_DEVICES=2 OMP_TARGET_OFFLOAD=Mandatory
   targets: cpu
   accx-options: --openmp-target
   compiler-flags: -fopenmp */
#include <omp.h>
#include <stdio.h>
#define CHECK(condition) if (!(condition)) return printf("line %d\n", __LINE__), 1

static int runs_on_host(void) {
  int answer = -1;
#pragma omp target map(from : answer)
  answer = omp_is_initial_device();
  return answer;
}

int main(void) {
  int host = omp_get_initial_device(), a[2] = {1, 1}, where = -1, i = -7;
  CHECK(host == 2 && omp_get_default_device() == host && runs_on_host());
#pragma omp target teams distribute parallel for
  for (i = 0; i < 2; i++) a[i] = 2;
  CHECK(i == -7);

#pragma omp target data map(tofrom : a) device(1)
  {
    CHECK(omp_target_is_present(a, 1) && !omp_target_is_present(a, 0));
#pragma omp target device(device_num : 1) map(from : where)
    a[0] = a[1] = 3, where = omp_is_initial_device();
#pragma omp target update from(a[0:1]) device(1)
    CHECK(!where && a[0] == 3 && a[1] == 2);
  }
  CHECK(a[1] == 3);

  omp_set_default_device(0);
  CHECK(!runs_on_host());
#pragma omp target device(host) map(from : where)
  where = omp_is_initial_device();
  CHECK(where && omp_get_default_device() == 0);
  puts("PASS");
}
