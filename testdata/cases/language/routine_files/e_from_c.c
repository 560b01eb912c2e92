/* A routine that Fortran calls through bind(c). */
#pragma acc routine seq
int doubled(const int *k) { return 2 * *k; }
