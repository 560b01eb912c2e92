// Output from device code. It goes to the host as a format and its arguments, which the host's `printf` then prints.
// CUDA's own `printf` knows fewer conversions, takes 32 arguments, and drops what its buffer cannot hold.
#pragma once
#include "services.cuh"

namespace accx {

// The argument of a `%s`. With a precision, no more bytes than that are read.
struct text {
  const char *bytes;
  long long precision;

  ACCX_DEVICE text(const void *bytes, long long precision = -1) : bytes(static_cast<const char *>(bytes)), precision(precision) {}
};

namespace detail {

using word = unsigned long long;

// A number's bits, or a text's address and length.
struct print_item {
  word value;
  long long length = -1;

  template <class T> ACCX_DEVICE print_item(T integer) : value(word(integer)) {}
  ACCX_DEVICE print_item(double real) { __builtin_memcpy(&value, &real, sizeof value); }

  ACCX_DEVICE print_item(text string) {
    // As glibc prints a null pointer.
    if (!string.bytes) string.bytes = word(string.precision) < 6 ? "" : "(null)";
    for (length = 0; length != string.precision && string.bytes[length];) length++;
    value = word(string.bytes);
  }

  ACCX_DEVICE word words() const { return length < 0 ? 1 : length / sizeof(word) + 1; }

  ACCX_DEVICE word word_at(word index) const {
    if (length < 0) return value;
    const unsigned char *bytes = reinterpret_cast<const unsigned char *>(value);
    word packed = 0;
    for (word at = index * sizeof(word), shift = 0; shift < 64 && at < word(length); at++, shift += 8)
      packed |= word(bytes[at]) << shift;
    return packed;
  }
};

// One record keeps a call's output together. Threads take their places in the ring in turn, and wait for room.
inline ACCX_OUT_OF_LINE void send_record(word flags, const print_item *items, int count) {
  word length = 1;
  for (int i = 0; i < count; i++) length += items[i].words();
  if (length > ACCX_RING_WORDS)
    stop("device code", 0, "one statement prints %llu bytes, and the most is %llu\n", length * sizeof(word), ACCX_RING_WORDS * sizeof(word));

  volatile accx_ring *ring = services().ring;
  const word start = atomicAdd(services().reserved, length);
  for (backoff wait; start + length > ring->consumed + ACCX_RING_WORDS;) wait.pause();

  word position = start + 1;
  for (int i = 0; i < count; i++)
    for (word index = 0; index < items[i].words(); index++) ring->words[position++ % ACCX_RING_WORDS] = items[i].word_at(index);
#ifdef ACCX_CPU_TARGET
  ring->words[start % ACCX_RING_WORDS] = ACCX_RECORD_MARK | flags | length;
  accx_output_flush();
#else
  __threadfence_system();
  ring->words[start % ACCX_RING_WORDS] = ACCX_RECORD_MARK | flags | length;
  __threadfence_system();
#endif
}

// Out of line, so that a kernel which seldom prints keeps its registers.
template <class... A> ACCX_OUT_OF_LINE void send(word flags, A... arguments) {
  const print_item items[] = {print_item(arguments)...};
  send_record(flags, items, sizeof...(A));
}

}  // namespace detail

template <class... A> ACCX_DEVICE void print(const char *format, A... arguments) { detail::send(0, text(format), arguments...); }

// The same, to standard error.
template <class... A> ACCX_DEVICE void print_error(const char *format, A... arguments) {
  detail::send(ACCX_RECORD_IS_ERROR, text(format), arguments...);
}

}  // namespace accx
