/* A copy of a struct is read in place of the original only while both stay the same. */
#include <stdio.h>
#include <string.h>
enum { N = 200, WAYS = 14 };
struct inner { int x, y; };
typedef struct { int n, table[3], *data; struct inner at; } grid;
static grid shared;
#pragma acc declare create(shared)

#pragma acc routine seq
static int lookup(grid g, int i) { return g.data[i] + 10 * g.n + 100 * g.table[i % 3] + 1000 * g.at.y; }
#pragma acc routine seq
static int change_copy(grid g, int i) { g.n += i, g.table[i % 3]++, g.data++; return lookup(g, 0); }
#pragma acc routine seq
static int change_original(grid g, grid *original) { original->n++, original->at.y = 9; return lookup(g, 1); }
#pragma acc routine seq
static int change_shared(grid g) { shared.n += 5; return g.n; }
#pragma acc routine seq
static void bump(int *value) { ++*value; }
#pragma acc routine seq
static void count_down(int depth) { if (depth) shared.n++, count_down(depth - 1); }
#pragma acc routine seq
static struct inner swapped(struct inner a) { struct inner b = a; b.x = a.y, b.y = a.x; return b; }

static void run(int on, int (*out)[N]) {
  int data[N + 1];
  for (int i = 0; i <= N; i++) data[i] = i % 9;
  grid g = {2, {3, 4, 5}, data, {6, 7}};
  shared.n = 1;
#pragma acc update device(shared)
#pragma acc data copy(g, g.data[0:N + 1], out[0:WAYS]) if(on)
  {
#pragma acc parallel loop if(on) /* runs-in-parallel */
    for (int i = 0; i < N; i++) out[0][i] = lookup(g, i) + change_copy(g, i) + lookup(g, i + 1);
#pragma acc parallel loop if(on)
    for (int i = 0; i < N; i++) {
      grid a = g, b = a, c = g, d = c, e = g, f = e, h = g, k = h, m = g, q = m;
      out[1][i] = change_original(a, &a) + b.n + a.n;
      c.table[i % 3] = i, out[2][i] = lookup(d, i) - lookup(c, i);
      bump(e.table + 1), out[3][i] = f.table[1] + 10 * e.table[1];
      h.data++, out[4][i] = k.data[i] + 10 * h.data[i];
      if (i % 2) m = c;
      out[5][i] = lookup(q, i) + lookup(m, i);
    }
#pragma acc parallel loop if(on)
    for (int i = 0; i < N; i++) {
      struct inner now = {i, 1}, first = now, other = {2, i}, kept;
      for (int step = 0; step < 3; step++) {
        const struct inner before = now;
        now = (struct inner){before.y, before.x + before.y + first.x};
        out[6][i] += before.x * now.y;
      }
      kept = other, other = now, now = kept;
      now = swapped(now);
      out[7][i] = now.x + 3 * now.y + 5 * other.x + 7 * kept.x;
      struct inner start = other, copy = start;
    again:
      out[8][i] += copy.x;
      start = (struct inner){start.x + 1, start.y};
      if (start.x < other.x + 3) goto again;
    }
#pragma acc parallel num_gangs(1) if(on)
    {
      const grid before = g, old = shared;
      g.n = 8, count_down(3);
      const int seen = change_shared(shared);
#pragma acc loop vector
      for (int i = 0; i < N; i++) out[9][i] = lookup(before, i) + old.n + 50 * seen;
    }
#pragma acc parallel loop gang if(on)
    for (int row = 10; row < 12; row++) {
      struct inner sum = {row, 1}, start = sum;
#pragma acc loop vector
      for (int i = 0; i < N; i++)
#pragma acc atomic
        sum.x += start.x;
      out[row][0] = sum.x + start.x;
    }
    grid *alias = &g;
#pragma acc parallel num_gangs(1) present(alias[0:1]) if(on)
    {
      const grid before = g;
      alias->n = 20;
#pragma acc loop vector
      for (int i = 0; i < N; i++) out[12][i] = before.n;
    }
    int *member = g.table;
#pragma acc parallel num_gangs(1) present(member[0:3]) if(on)
    {
      const grid before = g;
      member[1] = 30;
#pragma acc loop vector
      for (int i = 0; i < N; i++) out[13][i] = before.table[i % 3];
    }
  }
}

int main(void) {
  static int out[2][WAYS][N];
  int failures = 0;
  run(0, out[0]), run(1, out[1]);
  for (int way = 0; way < WAYS; way++)
    if (memcmp(out[0][way], out[1][way], sizeof out[0][way])) failures++, printf("row %d differs\n", way);
  return failures || puts("PASS") < 0;
}
