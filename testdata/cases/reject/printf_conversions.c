// A conversion that device code cannot print as the host would is refused.
#include <stdio.h>
int main(void) {
  int count = 0;
#pragma acc serial copy(count)
  printf("so far%n\n", &count);  // expect-error
#pragma acc serial
  printf("%ls\n", (int *)&count);  // expect-error
}
