#pragma once
#define CELLS 50

typedef struct { double gain, offset; } response;
extern double table[CELLS], *extra;
#pragma acc declare create(table, extra)

#pragma acc routine seq
double respond(response r, int cell);
#pragma acc routine vector
double total(int n, const double *values);

static inline void clear(double *values) {
#pragma acc parallel loop present(values[0:CELLS])
  for (int i = 0; i < CELLS; i++) values[i] = 0;
}
