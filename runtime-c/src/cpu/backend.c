#include "accx_launcher.h"

const char accx_runtime_for_cpu_target = 0;
