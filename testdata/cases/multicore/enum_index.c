// gcc cannot compile an OpenMP loop whose index is an enumeration, however that type is spelt.
// settings: multicore
#include <stdio.h>

enum colour { RED, GREEN, BLUE, COLOURS };
typedef enum colour colour;

int main(void) {
  int a[COLOURS] = {0};
  enum colour outer;
#pragma acc parallel loop
  for (enum colour c = RED; c < COLOURS; c++) a[c] += c;
#pragma acc parallel loop
  for (outer = RED; outer < COLOURS; outer++) a[outer] += outer;
#pragma acc parallel loop
  for (colour c = RED; c <= BLUE; c = c + 1) a[c] += c;
#pragma acc parallel loop
  for (__typeof__(outer) c = RED; c < COLOURS; c++) a[c] += c;
#pragma acc parallel loop
  for (int i = RED; i < COLOURS; i++)
    for (outer = RED; outer < COLOURS; outer++) a[i] += outer == (colour)i ? i : 0;
  if (a[RED] != 0 || a[GREEN] != 5 || a[BLUE] != 10) return 1;
  puts("PASS");
}
