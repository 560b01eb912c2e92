/* Lines of a directive may be joined anywhere, and comments may stand in it. Needs separate device memory. */
/* compiler-flags: -trigraphs -w */
#include <stdio.h>

int main(void) {
  int a[8] = {0}, untouched[8] = {0}, sum = 0;
#pragma acc parallel lo\
op copy(a[0:\
8]) copyin(untou\
ched)
  for (int i = 0; i < 8; i++) untouched[i] = ++a[i];
#pra\
gma a\
cc parallel loop copyin(untouched)
  for (int i = 0; i < 8; i++) untouched[i] = ++a[i];
#pragma acc parallel /* a comment
    over two lines */ loop/**/gang\  
    copyin(untouched) // and one that goes on \
    copy(untouched)
  for (int i = 0; i < 8; i++) untouched[i] = ++a[i];
#pragma acc parallel loop??/
    copyin(untouched) /\
* a comment that opens
    across lines *\
/ gang
  for (int i = 0; i < 8; i++) untouched[i] = ++a[i];
  for (int i = 0; i < 8; i++) sum += a[i] + untouched[i];
  puts(sum == 32 ? "PASS" : "FAIL");
  return sum != 32;
}
