#include "energy.h"

double total_energy(int n, const double *t) {
  double sum = 0;
#pragma acc parallel loop reduction(+ : sum) present(t[0:n])
  for (int i = 0; i < n; i++)
    sum += cell_energy(t[i]);
  return sum;
}
