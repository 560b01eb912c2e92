/* A reduction names what a pointer points to, not the pointer. */
void count(int *bins, int n) {
#pragma acc parallel loop reduction(+ : bins) /* expect-error */
  for (int i = 0; i < n; i++) bins[i % 4]++;
}
