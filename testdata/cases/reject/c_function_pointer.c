/* The host's address of a function means nothing on the device. */
static int one(void) { return 1; }

int main(void) {
  int (*chosen)(void) = one, result;
#pragma acc serial copyout(result)
  result = chosen(); /* expect-error: unsupported */
  return result - 1;
}
