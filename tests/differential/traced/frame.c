#include <stdio.h>
#include <stdlib.h>

static long checksum;
static void fill(void *array, int seed) {
  for (int at = 0; at < 96; at++) ((int *)array)[at] = (at * at / 3 + seed * at + seed) % 11;
}
static void note(int value) { checksum = (checksum * 31 + value) % 2147483647; }
static void note_all(void *array) {
  for (int at = 0; at < 96; at++) note(((int *)array)[at]);
}
static void report(void) { printf("%ld\n", checksum), checksum = 0; }

