/* Part of a link for the multicore target. OpenMP puts private arrays on each thread's stack, and -frecursive puts local
 * arrays there too, but a program that runs without accx should not need `ulimit -s` or OMP_STACKSIZE with it.
 */
#include <pthread.h>
#include <stdlib.h>
#include <sys/resource.h>

/* libgomp has read OMP_STACKSIZE by now, and uses the default of pthreads without it. LLVM's library reads it later.
 * Large stacks cost only address space, so they are left alone if that is limited. */
__attribute__((constructor)) static void enlarge_stacks(void) {
  const size_t thread_bytes = 512 << 20;
  struct rlimit stack, space;
  if (getrlimit(RLIMIT_STACK, &stack) == 0) {
    stack.rlim_cur = stack.rlim_max;
    setrlimit(RLIMIT_STACK, &stack);
  }

  pthread_attr_t defaults;
  size_t bytes;
  if (getrlimit(RLIMIT_AS, &space) || space.rlim_cur != RLIM_INFINITY || pthread_getattr_default_np(&defaults)) return;
  if (pthread_attr_getstacksize(&defaults, &bytes) == 0 && bytes < thread_bytes) {
    pthread_attr_setstacksize(&defaults, thread_bytes);
    pthread_setattr_default_np(&defaults);
    setenv("OMP_STACKSIZE", "512M", 0);
  }
  pthread_attr_destroy(&defaults);
}
