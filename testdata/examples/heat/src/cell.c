/* A device routine that another file calls: this is what needs a device link. */
#include "energy.h"

#pragma acc routine seq
double cell_energy(double temperature) { return HEAT_CAPACITY * temperature; }
