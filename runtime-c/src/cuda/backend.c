#include "accx_launcher.h"

const char accx_runtime_for_cuda_target = 0;
