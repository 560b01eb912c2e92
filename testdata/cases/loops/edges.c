/* What a C loop reads on entry and leaves on exit, for indices of every type. */
#include <limits.h>
#include <stdint.h>
#include <stdio.h>

static int failures;
#define CHECK(condition) (void)((condition) || (printf("line %d: %s\n", __LINE__, #condition), failures++))

/* Runs a loop on the host and on the device, and compares its trips and the sum of its indices. */
#define SAME_TRIPS(...)                                       \
  do {                                                        \
    unsigned long long due = 0, got = 0;                      \
    for (__VA_ARGS__) due += 1000003 + (unsigned long long)i; \
    _Pragma("acc parallel loop reduction(+ : got)")           \
    for (__VA_ARGS__) got += 1000003 + (unsigned long long)i; \
    CHECK(got == due);                                        \
  } while (0)

static void trips(int zero) {
  size_t none = (size_t)zero - 1, half = SIZE_MAX / 2 + zero;
  unsigned ten = 10 + zero;
  SAME_TRIPS(size_t i = none; i < 100; i++);
  SAME_TRIPS(size_t i = half + 40; i > half - 40; i -= 3);
  SAME_TRIPS(size_t i = half - 7; i <= half + 9; i++);
  SAME_TRIPS(size_t i = SIZE_MAX / 2 - 3; i < half + 9; i++);
  SAME_TRIPS(size_t i = 99 + zero; i != none; i--);
  SAME_TRIPS(size_t i = none - 5; i != 20; i++);
  SAME_TRIPS(unsigned i = 0; i != -ten; i -= 2);
  SAME_TRIPS(unsigned char i = 250 + zero; i != 7; i++);
  SAME_TRIPS(unsigned char i = zero; i < 250; i += 20);
  SAME_TRIPS(unsigned short i = 10; i > 0; i -= 3);
  SAME_TRIPS(short i = SHRT_MAX - 3; i != SHRT_MIN + 4 + zero; i++);
  SAME_TRIPS(int i = zero - 1; i < ten; i++);
  SAME_TRIPS(int i = zero - 9; i < none; i++);
  SAME_TRIPS(int i = zero - 9; i != ten; i++);
}

static void indices(int n) {
  int a[40][40], length[40], i, j = -1, k = -1, m = -1;
  for (int row = 0; row < 40; row++) length[row] = row % 7;
#pragma acc kernels
  for (i = 0; i < n; i++)
    for (j = i; j < n + 3; j += 2) a[i][j % 40] = 1;
  CHECK(i == 30 && j == 33);
#pragma acc kernels
  for (i = 0; i < n; i++)
    if (length[i] == 5)
      for (k = 0; k < i; k++) a[i][k] = 2;
  CHECK(k == 26);
#pragma acc kernels
  for (i = 0; i < n; i++)
    for (m = 0; m < 40; m++)
      if ((a[i][m] = m) == length[i]) break;
  CHECK(m == 1);
#pragma acc kernels
  for (i = n; i < n; i++)
    for (j = 0; j < 5; j++) a[i][j] = 3;
  CHECK(i == 30 && j == 33);
#pragma acc kernels
  for (i = i - 20; i < n; i++) length[i] = 0;
  CHECK(i == 30 && length[9] == 2 && length[10] == 0);

#pragma acc parallel loop private(j)
  for (i = 0; i < n; i++) {
    for (j = 0; j < 9; j++)
      if (j == i) goto found;
    j = -1;
  found:
    length[i] = j;
  }
  CHECK(length[4] == 4 && length[20] == -1);
}

static void accumulations(int n) {
  int divisors[64], wide[64], seven = 7;
  _Bool all = 1, any = 0;
  signed char largest = 0;
  for (int i = 0; i < 64; i++) divisors[i] = i < 10 ? 10 - i : 0, wide[i] = i == 20 ? 300 : i == 40 ? 9 : 0;
#pragma acc kernels
  {
    for (int i = 0; i < n; i++) all = all && 100 / divisors[i] < 100;
    for (int i = 0; i < n; i++) any = any || 100 / divisors[i] == 100;
    for (int i = 0; i < n; i++)
      if (divisors[i] < 0) seven = seven || i;
    for (int i = 0; i < n; i++) largest = largest > wide[i] ? largest : wide[i];
  }
  CHECK(!all && any && seven == 7 && largest == 44);

  int five = 5;
#pragma acc parallel loop copy(seven, five)
  for (int i = 0; i < n; i++) {
    if (divisors[i] < 0) seven = seven && i;
    five = five && wide[i] < 300;
  }
  CHECK(seven == 7 && five == 0);
}

int main(int argc, char **argv) {
  (void)argv;
  trips(argc - 1);
  indices(29 + argc);
  accumulations(63 + argc);
  puts(failures ? "FAIL" : "PASS");
  return failures;
}
