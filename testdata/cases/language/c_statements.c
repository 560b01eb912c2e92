/* switch, goto, every kind of loop, recursion and old-style definitions on the device, against the host's results. */
#include <assert.h>
#include <stdio.h>
#define N 33
#define RESULTS 24
#define SWAP(a, b) do { int kept = a; a = b; b = kept; } while (0)

static int old_style(a, b) int a; short b; { return a - b; }
static int *second(list) register int *list; { return list + 1; }
static int resized(int n, int list[n++]) { return n + !list; }
static int gcd(int a, int b) { return b ? gcd(b, a % b) : a; }

static int classify(int n) {
  int score = 0;
  switch (n % 9) {
    int shared;
  case 0:
  case 1:
    score = 1;
    /* fall through */
  case 2:;
    int later = n;
    shared = later + 1;
    score += shared;
    break;
  default:
    score = -1;
    /* fall through */
  case 5 ... 7:
    later = 4;
    if (n & 1) return later + score;
    score += later * 2;
  }
  return score;
}

static int jumps(int n) {
  int score = 0, trips = 0;
  if (n % 5 == 0) goto small;
  if (n % 5 == 1) goto test;
  if (n % 5 == 2) goto other;
  if (n > 20) {
    score = 100;
  small:
    score++;
  } else {
    score = 200;
  other:
    score += 2;
    if (n == 7) goto small;
  }
  while (trips < 6) {
    score += 10;
    {
    test:
      trips += 2;
    }
  }
  switch (n % 4) {
  case 0: score *= 2;
  tail: score += 1000; break;
  case 1: goto rest;
  case 2: goto tail;
  default: score *= 3;
  rest: score += 7;
  }
  switch (n * 0x0800000000000000ull) {
  case 0x7FFFFFFFFFFFFFFFull ... 0x8000000000000001ull: score = -score;
  }
  return score;
}

static void evaluate(int n, long *out) {
  int i, j, limit = n, sum = 0;
  assert(n >= 0);
  *out++ = classify(n), *out++ = gcd(n, 12), *out++ = old_style(n, 3);
  *out++ = jumps(n), *out++ = *second((int[]){1, n}), *out++ = resized(n, &sum);

  for (i = 0; i < n; i += 4) sum += i;
  *out++ = i;
  for (i = 0; i < limit; i++) limit -= i % 2;
  *out++ = i;
  for (i = 0; i < n; i++) i += i % 3;
  *out++ = i;
  for (i = 0, j = n; i < j; i++, j--) sum += j;
  for (unsigned k = n; k < 100; k--) sum += k;
  for (unsigned char k = 250; k != 4; k++) sum++;
  for (i = -1; i < sizeof sum; i++) sum += 1000;
  for (float x = 0; x < n; x += 2.5f) sum++;
  for (int k = n, step = 2; k > 0; k -= step++) sum += k;
  for (size_t k = n; k-- > 0;) sum ^= k;
  for (size_t k = 0; k < (size_t)-1 / 2 + n; k += (size_t)1 << 61) sum++;
  for (size_t k = 0; k + 2 < n; k++) sum += k;
  for (int k = 0; k < n && k < limit; k++) sum += k;
  *out++ = sum;

  for (i = 0;; i++) {
    switch (i % 4) {
    case 1: continue;
    case 2: break;
    default: sum += i;
    }
    if (i > n) break;
  }
  *out++ = sum, *out++ = i;
  do {
    if (--i % 2) continue;
    sum--;
  } while (i > 3);
  do sum += gcd(i, 6);
  while (gcd(++i, 10) < 5);
  while (j++ < n)
    if (j % 5) continue;
    else SWAP(sum, limit);
  *out++ = sum, *out++ = j, *out++ = limit;

  for (i = 0; i < 9; i++)
    for (j = 0; j < 9; j++)
      if (i * j == n) goto found;
  int skipped = 5;
  i = j = skipped;
found:
  *out++ = 10 * i + j;
again:
  if (n > 1) {
    n = n % 2 ? 3 * n + 1 : n / 2;
    sum++;
    goto again;
  }
  *out++ = sum;
}

int main(void) {
  static long got[N][RESULTS], want[N][RESULTS];
#pragma acc parallel loop copy(got)
  for (int n = 0; n < N; n++) evaluate(n, got[n]);
  for (int n = 0; n < N; n++) {
    evaluate(n, want[n]);
    for (int k = 0; k < RESULTS; k++)
      if (got[n][k] != want[n][k]) return printf("result %d of %d is %ld, not %ld\n", k, n, got[n][k], want[n][k]), 1;
  }

  /* Under a directive: a pointer as the index, a real bound, `!=`, a call in the bound, and a second declarator. */
  int a[N] = {0}, *first = a, n = N;
#pragma acc data copy(a)
  {
#pragma acc parallel loop
    for (int *p = first + 1; p < first + n; p += 2) *p += 1;
#pragma acc parallel loop
    for (int i = 0; i < n / 2.0; i++) a[i] += 2;
#pragma acc parallel loop
    for (int i = n - 1; i != 9; --i) a[i] += 4;
#pragma acc parallel loop
    for (short i = 0; i < gcd(n, 22); i++) a[i] += 8;
#pragma acc parallel loop
    for (int i = 0, count = n - 3; i < count; i++) a[i] += 16;
  }
  for (int i = 0; i < N; i++)
    if (a[i] != i % 2 + 2 * (i < 17) + 4 * (i > 9) + 8 * (i < 11) + 16 * (i < 30)) return printf("a[%d] = %d\n", i, a[i]), 1;
  puts("PASS");
  return 0;
}
