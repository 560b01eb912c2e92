// Each compiler's descriptor of a(2:4, -1:0), pointed at every second element of an array.
#include "accx/descriptor.cuh"
#include "support.cuh"

namespace accx {

static_assert(sizeof(gfortran_descriptor<float, 0>) == 8 && sizeof(gfortran_descriptor<char, 3>) == 40 + 3 * 24);
static_assert(sizeof(flang_descriptor<float, 0, false>) == 24 && sizeof(flang_descriptor<int, 2, true>) == 40 + 2 * 24);

// A type may point to itself.
struct node {
  gfortran_descriptor<node, 1> children;
  flang_descriptor<node, 0, true> parent;
};

template <class Descriptor> __global__ void check_array(Descriptor a, float *first) {
  CHECK(a.exists() && !Descriptor{}.exists());
  CHECK(a.lower(0) == 2 && a.lower(1) == -1 && a.extent(0) == 3 && a.extent(1) == 2);
  CHECK(a.stride(0) == 2 && a.stride(1) == 6);
  CHECK(&a(2, -1) == first && &a(4LL, short(0)) == first + 10);
}

template <class Descriptor> __global__ void check_scalar(Descriptor a, float *target) {
  CHECK(a.exists() && &a() == target);
}

template <class Descriptor> void check_array_from(Descriptor a) { run_once(check_array<Descriptor>, a, a.base); }
template <class Descriptor> void check_scalar_from(Descriptor a) { run_once(check_scalar<Descriptor>, a, a.base); }

void test() {
  float *first = zeros<float>(12);
  check_array_from(gfortran_descriptor<float, 2>{first, 2, 4, 0, 4, {{2, 2, 4}, {6, -1, 0}}});
  check_array_from(flang_descriptor<float, 2, false>{first, {4, 0, 2, 3, 8, -1, 2, 24}});
  check_scalar_from(gfortran_descriptor<float, 0>{first});
  check_scalar_from(flang_descriptor<float, 0, false>{first, {4, 0}});
}

}  // namespace accx

int main() { accx::test(); }
