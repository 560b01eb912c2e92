#!/bin/sh
# However a program ends, work that nothing waited for is finished: its output appears, and its failure counts.
set -e
d=$(mktemp -d); trap 'rm -rf "$d"' EXIT; cd "$d"
cat > p.c <<'END'
#include <assert.h>
#include <openacc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
static int bad;
static void *work(void *unused) {
  int limit = bad, result[1000];
  acc_set_device_num(acc_get_num_devices(acc_device_nvidia) - 1, acc_device_nvidia);
#pragma acc parallel loop async(3) create(result)
  for (int i = 0; i < 1000; i++) {
    result[i] = i;
    if (i == 7) printf("from the kernel\n");
    if (i == 7) assert(i != limit);
  }
  return unused;
}
int main(int argc, char **argv) {
  bad = atoi(argv[argc - 1]);
  pthread_t thread;
  if (!strcmp(argv[1], "thread"))
    pthread_create(&thread, NULL, work, NULL), pthread_join(thread, NULL);
  else
    work(NULL);
  if (!strcmp(argv[1], "shutdown")) acc_shutdown(acc_device_nvidia);
  if (!strcmp(argv[1], "exit")) exit(0);
}
END
${ACCX-accx} gcc p.c -o p -pthread
export ACCX_CPU_DEVICES=2
for ending in return exit shutdown thread; do
  ./p $ending 5000 > out
  [ "$(cat out)" = "from the kernel" ]
  if ./p $ending 7 > out 2>&1; then echo "FAIL: $ending hid a failure"; exit 1; fi
  grep -q "from the kernel" out
  grep -q "Assertion" out
done
echo PASS
