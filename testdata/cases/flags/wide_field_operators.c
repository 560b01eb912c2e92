/* Every operator treats fields of 33 to 63 bits as the host compiler does: gcc computes in their width, clang in 64 bits. */
/* compiler-flags: -w */
#include <stdio.h>

struct wide { unsigned long long u : 40; long long s : 50; unsigned long long v : 33; long long t : 40; };
enum { count = 24 };

#pragma acc routine seq
static void compute(struct wide w, long big, unsigned word, unsigned long long *r) {
  struct wide *p = &w;
  *r++ = w.u - 6;
  *r++ = -p->u;
  *r++ = ~w.u;
  *r++ = w.u << 38;
  *r++ = ((w.u - 6) >> 4) + 1;
  *r++ = (w.u - 6) * w.v;
  *r++ = w.u + w.s;
  *r++ = w.u + w.t;
  *r++ = w.u > w.t;
  *r++ = w.u > -1;
  *r++ = w.u > big;
  *r++ = w.u / big;
  *r++ = w.t + word;
  *r++ = w.v - word;
  *r++ = (word ? -1 : w.u) + 0;
  *r++ = (word, w.u) - 6;
  *r++ = (w.u = 1) - 2;
  *r++ = w.u-- - 2;
  *r++ = --w.u + 1;
  *r++ = w.u /= -2;
  *r++ = (w.u += 1L) - 3;
  *r++ = (unsigned long long)w.u - 3;
  *r++ = (w.v - 4) * 0.5;
  *r++ = !w.u - 1;
}

int main(void) {
  struct wide w = {5, -9, 3, -7};
  unsigned long long host[count], device[count];
  compute(w, -2, 4000000000u, host);
#pragma acc serial copyout(device)
  compute(w, -2, 4000000000u, device);

  int wrong = 0;
  for (int i = 0; i < count; i++)
    if (host[i] != device[i]) wrong = printf("%d: host %llx, device %llx\n", i, host[i], device[i]);
  puts(wrong ? "FAIL" : "PASS");
  return wrong != 0;
}
