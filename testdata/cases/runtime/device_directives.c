/* zero, readonly, self, default(present), declare, init, set and shutdown. Needs separate device memory. */
#include <openacc.h>
#include <stdio.h>
#define N 300
#define CHECK(condition) if (!(condition)) return printf("line %d\n", __LINE__), 1

static int offset = 7, table[N], linked[N];
#pragma acc declare copyin(offset) create(table) link(linked)

#pragma acc routine seq
static int look_up(int i) { return table[i] + linked[i] + offset; }

static int add_twice(int *values) {
  int twice[N];
#pragma acc declare copy(values[0:N]) device_resident(twice)
#pragma acc parallel loop present(twice)
  for (int i = 0; i < N; i++) twice[i] = 2 * i;
#pragma acc parallel loop default(present)
  for (int i = 0; i < N; i++) values[i] += twice[N - 1 - i];
  return values[0];
}

int main(void) {
  int a[N], b[N], c[N], where[2];
#pragma acc init device_type(nvidia) device_num(0)
#pragma acc shutdown
#pragma acc init if(N > 0)
#pragma acc set device_type(nvidia) device_num(0) default_async(5)
  CHECK(acc_get_default_async() == 5 && acc_get_device_num(acc_device_nvidia) == 0);
#pragma acc set default_async(6) if(N < 0)
  CHECK(acc_get_default_async() == 5);

  for (int i = 0; i < N; i++) a[i] = b[i] = c[i] = table[i] = linked[i] = i;
#pragma acc parallel loop copyin(readonly : a) create(zero : b) copyout(zero : c)
  for (int i = 0; i < N; i++) c[i] += a[i] + b[i] + 1;
  for (int i = 0; i < N; i++) CHECK(b[i] == i && c[i] == i + 1);

  for (int on_host = 0; on_host < 2; on_host++) {
#pragma acc serial self(on_host) copy(where)
    where[on_host] = acc_on_device(acc_device_host);
  }
  CHECK(!where[0] && where[1]);
#pragma acc data copyin(a)
  {
#pragma acc parallel loop self
    for (int i = 0; i < N; i++) a[i] = -1;
    CHECK(a[1] == -1);
#pragma acc update self(a)
    CHECK(a[1] == 1);
  }

  offset = 1000;
#pragma acc update device(table)
#pragma acc parallel loop copyin(linked) copyout(b)
  for (int i = 0; i < N; i++) b[i] = look_up(i);
  for (int i = 0; i < N; i++) CHECK(b[i] == 2 * i + 7);
  CHECK(add_twice(b) == 7 && !acc_is_present(b, sizeof b));
  for (int i = 0; i < N; i++) CHECK(b[i] == 2 * (N - 1) + 7);

#pragma acc set device_type(host)
#pragma acc serial copyout(where)
  where[0] = acc_on_device(acc_device_host);
  CHECK(where[0] && acc_get_device_type() == acc_device_host);
#pragma acc shutdown device_type(nvidia)
  puts("PASS");
  return 0;
}
