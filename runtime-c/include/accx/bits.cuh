// The bit intrinsics. Each works on its first argument's width, whatever its sign.
#pragma once
#include "types.cuh"

namespace accx {

namespace detail {

template <class T> ACCX_HOST_DEVICE bits_of<T> low_bits(int count) {
  return count >= bit_size<T> ? bits_of<T>(~0ull) : bits_of<T>((bits_of<T>(1) << count) - 1);
}

}  // namespace detail

// `(int)x`, hidden from the optimiser. In `a[(int)(i - 2147483645u)]`, nvcc 13.0 moves the constant into the address
// and sign-extends `i`, which is wrong once `i` passes 2^31.
template <class T> ACCX_HOST_DEVICE int wrap_to_int(T x) {
  int low = int(x);
#ifdef __CUDA_ARCH__
  asm("" : "+r"(low));
#endif
  return low;
}

template <class T> ACCX_HOST_DEVICE int popcnt(T x) {
#ifdef __CUDA_ARCH__
  return sizeof(T) == 8 ? __popcll(bits_of<T>(x)) : __popc(unsigned(bits_of<T>(x)));
#else
  return __builtin_popcountll(bits_of<T>(x));
#endif
}

template <class T> ACCX_HOST_DEVICE int leadz(T x) {
#ifdef __CUDA_ARCH__
  return sizeof(T) == 8 ? __clzll(x) : __clz(int(bits_of<T>(x))) - (32 - bit_size<T>);
#else
  return x == 0 ? bit_size<T> : __builtin_clzll(bits_of<T>(x)) - (64 - bit_size<T>);
#endif
}

template <class T> ACCX_HOST_DEVICE int trailz(T x) {
  const bits_of<T> bits = x;
  return popcnt(bits_of<T>(~bits & (bits - 1)));
}

// To the left, or to the right if `shift` is negative, filling with zeros.
template <class T> ACCX_HOST_DEVICE T ishft(T x, int shift) {
  if (shift >= bit_size<T> || shift <= -bit_size<T>) return 0;
  return T(shift >= 0 ? bits_of<T>(x) << shift : bits_of<T>(x) >> -shift);
}

// Rotates the lowest `size` bits.
template <class T> ACCX_HOST_DEVICE T ishftc(T x, int shift, int size = bit_size<T>) {
  const bits_of<T> mask = detail::low_bits<T>(size), field = x & mask;
  if (shift < 0) shift += size;
  return T((x & ~mask) | ((ishft(field, shift) | ishft(field, shift - size)) & mask));
}

// To the right, filling with the top bit.
template <class T> ACCX_HOST_DEVICE T shifta(T x, int shift) {
  if constexpr (is_signed<T>) return T(x >> (shift < bit_size<T> ? shift : bit_size<T> - 1));
  else return x >> (bit_size<T> - 1) ? T(~ishft(T(~x), -shift)) : ishft(x, -shift);
}

template <class T> ACCX_HOST_DEVICE T ibits(T x, int position, int length) {
  return T(ishft(x, -position) & detail::low_bits<T>(length));
}

}  // namespace accx
