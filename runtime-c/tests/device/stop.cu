// Fails on purpose, in every thread at once.
#include "support.cuh"

__global__ void fail(int code) { accx::stop("solver.f90", 12, "ERROR STOP %d", code); }

int main() { run(fail, {4}, {64}, 3); }
