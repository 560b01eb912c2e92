/* `continue` may not leave a compute construct for the host loop around it. */
int main(void) {
  int a[8] = {0};
  for (int step = 0; step < 8; step++) {
#pragma acc serial
    {
      if (a[step]) continue; /* expect-error */
      a[step] = 1;
    }
  }
  return a[0] - 1;
}
