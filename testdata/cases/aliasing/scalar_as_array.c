/* A subscripted pointer that points to a scalar of the same region stops the program; no update is lost in silence. */
/* stops-with: `counts` is used as an array, but points to `total` */
static int total;

static void add(int *counts, int n) {
#pragma acc kernels
  for (int i = 0; i < n; i++) counts[i] += total++;
}

int main(void) { add(&total, 1); }
