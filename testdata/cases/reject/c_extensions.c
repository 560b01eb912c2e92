/* What the device has no equivalent of is refused by name, and only where a region uses it. */
typedef float four __attribute__((vector_size(16)));
#pragma pack(2)
struct partly { char tag; int value : 20; };
#pragma pack()

int main(void) {
  __int128 wide = 1;
  _Atomic int counter = 0;
  four lanes = {0};
  struct partly record = {0, 0};
  int x = wide + counter + lanes[0];
#pragma acc serial copy(x, record)
  {
    x += wide;             /* expect-error: unsupported */
    counter++;             /* expect-error: unsupported */
    x += lanes[1];         /* expect-error: unsupported */
    x += record.value;     /* expect-error: unsupported */
    x += L"wide"[1];       /* expect-error: unsupported */
    __asm__ volatile("");  /* expect-error: unsupported */
    if (x) goto inside;    /* expect-error: unsupported */
    for (int i = 0; i < 2; i++) {
    inside:
      x = 0;
    }
    if (sizeof(int) == 1) x += wide;
  }
  return x;
}
