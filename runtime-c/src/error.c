/* Fatal errors. */
#include "accx_launcher.h"
