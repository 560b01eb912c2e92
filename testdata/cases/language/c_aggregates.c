/* Layouts and initial values: unions, bit-fields, anonymous, packed, aligned and flexible members, designators, elided
   braces and compound literals. The device and the host must agree on every one. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#define N 20
#define RESULTS 64

typedef struct node node;
struct node { node *next; int value; };
typedef struct { double x, y; } point;
typedef struct { point corner[2]; char name[6]; union { int id; float weight; }; } box;
union word { float real; unsigned bits; unsigned char bytes[4]; };
struct flags { unsigned low : 3; int : 2; int middle : 5; unsigned : 0; _Bool on : 1; };
struct __attribute__((packed)) tight { char tag; int value; };
#pragma pack(push, 1)
struct tighter { char tag; double value; };
#pragma pack(pop)
#pragma pack(push, 4)
struct halved { char tag; double value; short last; };
#pragma pack(pop)
struct loosened { char tag; int value __attribute__((packed)); double wide; };
struct roomy { char tag; _Alignas(32) short value; long double wide; int (*callback)(void); enum { OFF, ON } state; };
struct list { int count; int items[]; };
struct mixed { struct flags flags; struct tight tight; struct tighter tighter; struct roomy roomy;
               char odd; struct halved halved[2]; struct loosened loosened; };

static const int squares[] = {0, 1, 4, 9, [6] = 36, 49};
static int offset = 3;
static int holds_offset(const int *address) { return address == &offset; }
static point scaled(point p, double by) { return (point){p.x * by, .y = p.y * by}; }

static void evaluate(int n, struct mixed *mixed, const struct list *list, double *out) {
  box elided = {1, 2, 3, n, "abc", 7}, named = {.corner[1].y = n, "xy", .weight = 0.5f}, empty = {0};
  int grid[3][4] = {{1}, [2] = {[1] = n, 5}, [1][3] = 9}, ranged[] = {[2 ... 4] = n, 8}, flat[2][2] = {1, 2, 3};
  point points[] = {elided.corner[1], {n}, [3].y = 2};
  char text[] = "hey", exact[2] = "no";
  union word word = {.bits = 0x40000000u + n}, first = {1.5f};
  node last = {NULL, n}, head = {&last, 1};
  static const short primes[] = {2, 3, 5, 7};

  *out++ = elided.corner[1].y + elided.name[2] + elided.name[5] + elided.id, *out++ = empty.corner[1].x + empty.id;
  *out++ = named.corner[0].x + named.corner[1].y + named.name[1] + named.weight;
  for (int i = 0; i < 12; i++) *out++ = (&grid[0][0])[i];
  *out++ = sizeof ranged + ranged[1] + ranged[3] + ranged[5], *out++ = flat[1][0] + 10 * flat[1][1];
  *out++ = sizeof points + points[0].y + points[1].x + points[2].x + points[3].y;
  *out++ = sizeof text + text[2] + text[3] + exact[1], *out++ = word.real, *out++ = first.bytes[3];
  *out++ = squares[n % 8] + sizeof squares + primes[n % 4], *out++ = (int[]){4, 5, n}[n % 3];
  *out++ = scaled(points[0], n).y, *out++ = (n % 2 ? points[0] : points[1]).x;
  for (node *at = &head; at; at = at->next) *out++ = at->value;
  empty = named;
  memcpy(&word, &empty.weight, sizeof word);
  memset(text, n, 2);
  *out++ = word.bits, *out++ = text[1] + text[2], *out++ = list->items[n % list->count];

  mixed->flags.low += n, mixed->flags.middle = n + 7, mixed->flags.on = n & 2;
  *out++ = mixed->flags.low - 4, *out++ = mixed->flags.middle, *out++ = mixed->flags.on;
  *out++ = mixed->tight.value++, *out++ = mixed->tighter.value, *out++ = mixed->roomy.value + mixed->roomy.state;
  *out++ = mixed->halved[1].value + mixed->halved[1].last, *out++ = mixed->loosened.value * mixed->loosened.wide;
  *out++ = sizeof *mixed, *out++ = (struct halved){'h', n, 4}.last;

  char digits[] = "0123456789";
  memmove(digits + n % 3, digits + 1, 5);
  digits[n % 11] = 0;
  *out++ = strlen(digits), *out++ = digits[2] + 10 * digits[5], *out++ = memcmp(digits, "0123", n % 5) < 0;
  *out++ = strcmp(digits, "1234") > 0, *out++ = !strncmp(digits, "012", n % 6), *out++ = __builtin_ffs(n);
  *out++ = holds_offset(&offset);
}

int main(void) {
  static double got[N][RESULTS], want[N][RESULTS];
  static struct mixed on_device[N], on_host[N];
  size_t bytes = sizeof(struct list) + 5 * sizeof(int);
  struct list *list = malloc(bytes);
  char *raw = (char *)list;
  list->count = 5;
  for (int i = 0; i < 5; i++) list->items[i] = 100 + i;
  for (int n = 0; n < N; n++)
    on_device[n] = on_host[n] = (struct mixed){{3, 1, 0}, {'t', n}, {'u', n / 4.0}, {'r', -n, 2.5L, NULL, ON},
                                               'o', {{'h', 1, 2}, {'i', n, 3}}, {'l', n, 0.5}};

#pragma acc parallel loop copy(got, on_device) copyin(raw[0:bytes])
  for (int n = 0; n < N; n++) evaluate(n, &on_device[n], (const struct list *)raw, got[n]);

  for (int n = 0; n < N; n++) {
    evaluate(n, &on_host[n], list, want[n]);
    for (int k = 0; k < RESULTS; k++)
      if (got[n][k] != want[n][k]) return printf("result %d of %d is %g, not %g\n", k, n, got[n][k], want[n][k]), 1;
    const struct mixed *ours = &on_device[n], *theirs = &on_host[n];
    if (ours->flags.middle != theirs->flags.middle || ours->tight.value != theirs->tight.value || ours->roomy.wide != 2.5L)
      return printf("record %d came back wrong\n", n), 1;
  }
  free(list);
  puts("PASS");
  return 0;
}
