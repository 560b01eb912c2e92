/* Device code has the host's types and layout under the flags that change them. gcc and clang differ on some. */
/* compiler-flags: -fsigned-char -fno-signed-char -funsigned-bitfields -fshort-enums -fshort-wchar -fms-extensions */
/* compiler-flags: -fsingle-precision-constant -w */
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

typedef int plain;
typedef signed int marked;
enum small { low = -1, high = 100 };
struct bits { int a : 3; signed b : 3; plain c : 3; marked d : 3; int32_t e : 3; enum small f : 8; long g : 40; };
struct base { int first; };
struct derived { struct base; char tag; enum small kind; };

enum { count = 14 };

#pragma acc routine seq
static void observe(const struct bits *b, const struct derived *d, double *r) {
  char c = (char)200;
  r[0] = c, r[1] = b->a, r[2] = b->b, r[3] = b->c, r[4] = b->d, r[5] = b->e, r[6] = b->f, r[7] = b->g;
  r[8] = sizeof(enum small), r[9] = sizeof(wchar_t), r[10] = 0.1;
  r[11] = d->first, r[12] = d->tag, r[13] = d->kind;
}

int main(void) {
  struct bits b = {-1, -1, -1, -1, -1, low, -1};
  struct derived d = {{7}, 'x', high};
  double host[count], device[count];
  observe(&b, &d, host);
#pragma acc serial copyout(device)
  observe(&b, &d, device);

  int wrong = 0;
  for (int i = 0; i < count; i++)
    if (host[i] != device[i]) wrong = printf("%d: host %.17g, device %.17g\n", i, host[i], device[i]);
  puts(wrong ? "FAIL" : "PASS");
  return wrong != 0;
}
