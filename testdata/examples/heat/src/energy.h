#define HEAT_CAPACITY 2.0

#pragma acc routine seq
double cell_energy(double temperature);

double total_energy(int n, const double *t);
