// Fails on purpose, in every thread at once: with a message, or given an argument, for want of heap.
#include "accx/automatic.cuh"
#include "support.cuh"

__global__ void fail(int code) { accx::stop("solver.f90", 12, "ERROR STOP %d", code); }

__global__ void exhaust_heap(long long count) {
  accx::automatic<double> storage(count, "solver.f90", 34);
  printf("allocated %p\n", static_cast<void *>(storage.data()));
}

int main(int argc, char **) {
  if (argc > 1) run(exhaust_heap, {4}, {64}, 1LL << 56);
  else run(fail, {4}, {64}, 3);
}
