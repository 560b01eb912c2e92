/* An atomic update governs one statement on one variable. */
int main(void) {
  int x = 0, y = 0;
#pragma acc parallel loop copy(x, y)
  for (int i = 0; i < 8; i++) {
#pragma acc atomic update /* expect-error */
    { x++; y++; }
  }
  return x - y;
}
