#ifndef _OPENACC
#define _OPENACC 202211
#endif
#include <accx_host.h>
static __inline__ __attribute__((unused)) void accx_leave(char *scope) { (void)scope; accx_data_end(); }
static __inline__ __attribute__((unused)) accx_int accx_count(accx_int bytes, accx_int each) { return each ? bytes / each : 0; }
void accx_row_norms_6_1855407c(void);
void accx_scale_16_2153dea5(void);
#line 1 "input.c"
/* Code between a gang loop and a vector loop, with a routine; then a loop whose pointers may overlap. */
/* #pragma acc routine seq */
static float square(float x) { return x * x; }

void row_norms(int rows, int columns, const float *restrict matrix, float *restrict norms) {
{ /* #pragma acc parallel loop gang copyin(matrix[0 : rows * columns]) copyout(norms[0 : rows]) */
  accx_pass_section(matrix, sizeof matrix[0], 1, (accx_dim[]){{0, rows * columns, sizeof matrix[0], 0}});
  accx_pass_section(norms, sizeof norms[0], 1, (accx_dim[]){{0, rows, sizeof norms[0], 0}});
  accx_pass_object(&rows, sizeof rows);
  accx_pass_object(&columns, sizeof columns);
  accx_pass_object((const void *)&matrix, sizeof(void *));
  accx_pass_object((const void *)&norms, sizeof(void *));
  accx_row_norms_6_1855407c();
  if (accx_runs_on_host()) do {
#line 7
  for (int row = 0; row < rows; row++) {
    float sum = 0;
/* #pragma acc loop vector reduction(+ : sum) */
    for (int column = 0; column < columns; column++) sum += square(matrix[row * columns + column]);
    norms[row] = sum;
  } } while (accx_host_done()); }
}

void scale(int n, float factor, const float *from, float *to) {
{ /* #pragma acc kernels present(from[0 : n], to[0 : n]) async(1) */
  accx_pass_section(from, sizeof from[0], 1, (accx_dim[]){{0, n, sizeof from[0], 0}});
  accx_pass_section(to, sizeof to[0], 1, (accx_dim[]){{0, n, sizeof to[0], 0}});
  accx_pass_object(&n, sizeof n);
  accx_pass_object(&factor, sizeof factor);
  accx_pass_object((const void *)&to, sizeof(void *));
  accx_pass_object((const void *)&from, sizeof(void *));
  accx_scale_16_2153dea5();
  if (accx_runs_on_host()) do {
#line 17
  for (int i = 0; i < n; i++) to[i] = factor * from[i]; } while (accx_host_done()); }
}
