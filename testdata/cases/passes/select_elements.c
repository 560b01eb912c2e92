/* Small private arrays with run-time subscripts. Each loop runs on the host, then on the device. */
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
enum { N = 96 };
static double out[N];
static int on;

static void loads_and_stores(int dir) {
#pragma acc parallel loop if(on) /* optimised: select-elements */
  for (int i = 0; i < N; i++) {
    double v[3] = {i, 2 * i, 3 - i}, f[3] = {0};
    f[dir] = v[dir] + 1;
    f[(dir + i) % 3] += v[2 - dir];
    f[i % 3]++;
    out[i] = f[0] + 10 * f[1] + 100 * f[2] + (dir + 1 < 3 ? v[dir + 1] : 0);
  }
}

static void subscript_types(int dir) {
#pragma acc parallel loop if(on) /* optimised: select-elements */
  for (int i = 0; i < N; i++) {
    unsigned char narrow = 254 + i % 2, bytes[4] = {250, 251, 252, 253};
    signed char negative = -1 - dir;
    unsigned wide = dir - 1;
    size_t size = i % 4;
    bool odd = i & 1;
    bytes[narrow - 254] += 9, bytes[-negative] *= 2, bytes[wide + 1]--, bytes[size] >>= 1;
    bytes[odd] = bytes[!odd] + 300;
    out[i] = bytes[0] + 3 * bytes[1] + 5 * bytes[2] + 7 * bytes[3];
  }
}

static void reads_itself(int dir) {
#pragma acc parallel loop if(on) /* optimised: select-elements */
  for (int i = 0; i < N; i++) {
    int next[4] = {i % 4, (i + 1) % 4, 3, dir}, at = dir;
    next[next[0]] = (next[next[dir]] + 1) % 4;
    next[at++] = i / 4 % 4;
    out[i] = next[0] + 4 * next[1] + 16 * next[2] + 64 * next[3] + 256 * next[at];
  }
}

static void members(int dir) {
#pragma acc parallel loop if(on) /* optimised: select-elements */
  for (int i = 0; i < N; i++) {
    struct state { float rho, u[3]; struct { int low, high; } side[2]; } s = {i, {1, 2, 3}, {{4, 5}, {6, 7}}}, t;
    s.u[dir] *= s.rho;
    t = s;
    t.side[i & 1].high += s.side[dir & 1].low;
    out[i] = t.u[0] + 2 * t.u[1] + 3 * t.u[i % 3] + t.side[0].high * 7 + t.side[1].high;
  }
}

static void matrices(int dir) {
#pragma acc parallel loop if(on) /* optimised: select-elements */
  for (int i = 0; i < N; i++) {
    int m[3][2] = {{1, 2}, {3, 4}, {5, i}}, both[3][2] = {{i}};
    for (int c = 0; c < 2; c++) m[dir][c] += m[i % 3][1 - c];
    both[dir][i & 1] = 9;
    out[i] = m[0][0] + 3 * m[1][1] + 5 * m[2][0] + 7 * m[2][1] + both[0][0] + 2 * both[1][1];
  }
}

static void other_names(int dir) {
#pragma acc parallel loop if(on)
  for (int i = 0; i < N; i++) {
    int v[3] = {1, 2, i}, *p = v + i % 3, x = 1, y = 2, *which[2] = {&x, &y};
    union { unsigned whole; unsigned char part[4]; } u = {0x01020304};
    v[dir] += 5, *p *= 2, u.part[dir] = i;
    which[i & 1] = &x;
    *which[dir & 1] += 4;
    out[i] = v[dir] + u.whole + 3 * x + y;
  }
}

/* The lanes of a gang share this array. */
static void gang_private(int dir) {
#pragma acc parallel loop gang if(on)
  for (int i = 0; i < N; i++) {
    int v[4];
#pragma acc loop vector
    for (int c = 0; c < 4; c++) v[c] = c * i;
    v[dir] += 7;
    out[i] = v[i % 4];
  }
}

int main(void) {
  void (*runs[])(int) = {loads_and_stores, subscript_types, reads_itself, members, matrices, other_names, gang_private};
  double want[N];
  int failures = 0;
  for (int r = 0; r < 7; r++)
    for (int dir = 0; dir < 3; dir++) {
      for (on = 0; on < 2; on++) memcpy(want, out, sizeof out), memset(out, 0, sizeof out), runs[r](dir);
      if (memcmp(want, out, sizeof out)) failures++, printf("loop %d, dir = %d\n", r, dir);
    }
  return failures || puts("PASS") < 0;
}
