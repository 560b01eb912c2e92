/* A GPU has no `long double`, and computing in `double` instead would change the answer. */
int main(void) {
  long double a[4] = {0};
#pragma acc parallel loop
  for (int i = 0; i < 4; i++)
    a[i] = a[i] + i; /* expect-error: unsupported */
  return a[0];
}
