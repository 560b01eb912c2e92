/* The number of loops to collapse is a constant. */
int main(int count, char **arguments) {
  int a[4][4];
#pragma acc parallel loop collapse(count) /* expect-error */
  for (int j = 0; j < 4; j++)
    for (int i = 0; i < 4; i++) a[j][i] = i;
  return a[0][0] + !arguments;
}
