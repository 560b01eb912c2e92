/* A reduction names what a pointer points to, not the pointer. */
void count(int *bins, int n) {
#pragma acc parallel loop reduction(+ : bins) /* expect-error */
  for (int i = 0; i < n; i++) bins[i % 4]++;
}

/* No gang could return the sum of all of them. */
#pragma acc routine gang
int triangle(int n) {
  int sum = 0;
#pragma acc loop gang reduction(+ : sum) /* expect-error: invalid-reduction */
  for (int i = 0; i < n; i++) sum += i;
  return sum;
}
