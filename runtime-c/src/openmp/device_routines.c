/* OpenMP's device routines, on accx's devices. */
#include "openacc.h"

int omp_get_num_devices(void) { return acc_get_num_devices(acc_device_not_host); }
