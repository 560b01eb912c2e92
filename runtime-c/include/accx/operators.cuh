// The reduction operators (§2.5.15), each with the value that a private copy starts from.
#pragma once
#include "complex.cuh"

namespace accx::op {

struct add {
  template <class T> static ACCX_HOST_DEVICE T identity() { return T{}; }
  template <class T> static ACCX_HOST_DEVICE T apply(T a, given<T> b) {
    // Partial sums of integers may overflow where the sum in order does not, so they wrap.
    if constexpr (is_real<T> || is_complex<T>) return a + b;
    else return T(bits_of<T>(a) + bits_of<T>(b));
  }
};

struct multiply {
  template <class T> static ACCX_HOST_DEVICE T identity() { return one<T>(); }
  template <class T> static ACCX_HOST_DEVICE T apply(T a, given<T> b) {
    if constexpr (is_real<T> || is_complex<T>) return a * b;
    else return T(common<bits_of<T>, unsigned>(a) * bits_of<T>(b));
  }
};

struct min {
  template <class T> static ACCX_HOST_DEVICE T identity() {
#if defined __FINITE_MATH_ONLY__ && __FINITE_MATH_ONLY__
    return huge<T>();
#else
    if constexpr (is_real<T>) return infinity<T>();
    else return huge<T>();
#endif
  }
  template <class T> static ACCX_HOST_DEVICE T apply(T a, given<T> b) { return accx::min(a, b); }
};

struct max {
  template <class T> static ACCX_HOST_DEVICE T identity() {
    if constexpr (is_real<T>) return -min::identity<T>();
    else if constexpr (is_signed<T>) return T(-huge<T>() - 1);
    else return 0;
  }
  template <class T> static ACCX_HOST_DEVICE T apply(T a, given<T> b) { return accx::max(a, b); }
};

// Fortran's maxval and minval pass over NaNs, and give one if there is nothing else.
struct maxval : max {
  template <class T> static ACCX_HOST_DEVICE T identity() { return nan<T>(); }
};

struct minval : min {
  template <class T> static ACCX_HOST_DEVICE T identity() { return nan<T>(); }
};

struct bit_and {
  template <class T> static ACCX_HOST_DEVICE T identity() { return T(-1); }
  template <class T> static ACCX_HOST_DEVICE T apply(T a, given<T> b) { return T(a & b); }
};

struct bit_or {
  template <class T> static ACCX_HOST_DEVICE T identity() { return 0; }
  template <class T> static ACCX_HOST_DEVICE T apply(T a, given<T> b) { return T(a | b); }
};

struct bit_xor {
  template <class T> static ACCX_HOST_DEVICE T identity() { return 0; }
  template <class T> static ACCX_HOST_DEVICE T apply(T a, given<T> b) { return T(a ^ b); }
};

// The logical operators take any scalar, as C's do, and give 0 or 1.
struct all {
  template <class T> static ACCX_HOST_DEVICE T identity() { return one<T>(); }
  template <class T> static ACCX_HOST_DEVICE T apply(T a, given<T> b) { return convert<T>(a != T{} && b != T{}); }
};

struct any {
  template <class T> static ACCX_HOST_DEVICE T identity() { return T{}; }
  template <class T> static ACCX_HOST_DEVICE T apply(T a, given<T> b) { return convert<T>(a != T{} || b != T{}); }
};

struct equivalent {
  template <class T> static ACCX_HOST_DEVICE T identity() { return 1; }
  template <class T> static ACCX_HOST_DEVICE T apply(T a, given<T> b) { return !a == !b; }
};

struct not_equivalent {
  template <class T> static ACCX_HOST_DEVICE T identity() { return 0; }
  template <class T> static ACCX_HOST_DEVICE T apply(T a, given<T> b) { return !a != !b; }
};

}  // namespace accx::op
