// How a launcher turns its inputs into the values that kernels take.
#pragma once
#include "array.cuh"
#include "footprint.cuh"
#include "guard.cuh"

namespace accx {

template <class T> constexpr size_t size_of = sizeof(T);
template <> inline constexpr size_t size_of<void> = 1;

// Guards against a compiler flag that changes sizes, and that accx was not told of.
template <class T> void check_size(accx_region *region, const char *name, const accx_input &input) {
  const size_t bytes = input.element_bytes;
  if (input.base && (__is_class(T) ? bytes && bytes < size_of<T> : bytes != size_of<T>))
    accx_fail(region, "`%s` has %zu-byte elements, but was translated for %zu\n  give accx the host compiler's flags",
              name, bytes, size_of<T>);
}

template <class T> T host_value(accx_region *region, const char *name, const accx_input &input) {
  T value = {};
  check_size<T>(region, name, input);
  if constexpr (sizeof value == sizeof input.value) __builtin_memcpy(&value, &input.value, sizeof value);  // an expression
  if (input.base) __builtin_memcpy(&value, input.base, sizeof value);
  return value;
}

// Passes a whole object or array as an input. In the recursion, `dims` holds the `Rank` outer dimensions so far.
template <int Rank = 0, class T> void pass_whole(T &object, accx_dim *dims = nullptr) {
  if constexpr (Rank == 0) accx_pass_object(&object, sizeof object);
  else accx_pass_section(&object, sizeof object, Rank, dims);
}

template <int Rank = 0, class T, size_t Extent> void pass_whole(T (&array)[Extent], accx_dim *dims = nullptr) {
  accx_dim all[Rank + 1] = {{0, Extent, sizeof(T), 0}};
  for (int slower = 0; slower < Rank; slower++) all[slower + 1] = dims[slower];
  pass_whole<Rank + 1>(array[0], all);
}

// Passes the host's copy of a routine's saved variable, which goes to each device on first use and stays there.
template <class T> void pass_saved(const char *name, T &variable) {
  static const accx_site site = {__FILE__, __LINE__, nullptr, "save"};
  const accx_input *input;
  pass_whole(variable);
  accx_region *region = accx_begin(&site, 1, &input);
  accx_enter(region, name, input, ACCX_IN | ACCX_FOREVER);
  accx_end(region);
  pass_whole(variable);
}

// Fails if a pointer that kernels subscript points to one of the region's scalars, which they may keep in registers.
inline void check_apart(accx_region *region, const char *name, const accx_input &pointer, const char *scalar_name,
                        const accx_input &scalar) {
  if (scalar.base && host_value<char *>(region, name, pointer) == scalar.base)
    accx_fail(region, "`%s` is used as an array, but points to `%s`, which the region also uses; write `*%s`", name,
              scalar_name, name);
}

// Reads a scalar from its device copy if it has one, and from the host otherwise.
template <class T> T latest_value(accx_region *region, const char *name, const accx_input &input) {
  T value = {};
  if (!input.base) return host_value<T>(region, name, input);
  check_size<T>(region, name, input);
  accx_read_scalar(region, &input, &value);
  return value;
}

// Writes a scalar back only if the region changed it. An unchanged one may be a read-only constant, or may have been
// modified through an alias.
template <class T> void write_back(accx_region *region, const accx_input &input, const T &value, const T &on_entry) {
  if (__builtin_memcmp(&value, &on_entry, sizeof value)) accx_write_scalar(region, &input, &value);
}

template <class T> T fetch(accx_region *region, const T *on_device) {
  T value;
  accx_read_device(region, &value, on_device, sizeof value);
  return value;
}

inline accx_slot slot(const accx_input &owner, size_t offset, size_t bytes) {
  return {owner.base ? owner.base + offset : nullptr, bytes};
}

// An array whose last declared extent may be a placeholder, as in `a(1)`, and so is treated as unknown.
struct open_ended : accx_input {
  explicit open_ended(const accx_input &array) : accx_input(array) {
    if (base && rank) dims[rank - 1].extent = -1;
  }
};

// A Fortran section whose origin is set to the start of its array, as a C section's is. The runtime uses the origin to
// find the array's other sections.
struct section_of : accx_input {
  section_of(const accx_input &section, const accx_input &array) : accx_input(section) {
    for (int d = 0; base && d < rank; d++)
      if (dims[d].extent == 0) return;
    if (base && array.base) origin = array.base;
  }

  const accx_input *input() const { return this; }
};

// The host's value of a pointer.
template <class P> P pointer_in(const accx_input &pointer) {
  P value = nullptr;
  if (pointer.base) __builtin_memcpy(&value, pointer.base, sizeof value);
  return value;
}

// What a pointer points to: an unknown number of elements.
template <class T> struct target : accx_input {
  explicit target(const accx_input &pointer) {
    base = origin = pointer_in<char *>(pointer);
    value = 0, element_bytes = size_of<T>, rank = 1;
    dims[0] = {0, -1, element_bytes, 0};
  }
};

// One element of an array, by its positions from 0. Past the array's bounds it is absent, and so reads as zero, since
// a region may not reach the code that reads it.
template <class... Position> accx_input element(const accx_input &array, Position... each) {
  const accx_int positions[] = {accx_int(each)...};
  accx_input result = {array.base, nullptr, 0, array.element_bytes, 0, {}};
  for (int d = 0; d < int(sizeof...(each)) && result.base; d++) {
    const accx_dim &dim = array.dims[d];
    const bool is_outside = dim.extent >= 0 && (positions[d] < 0 || positions[d] >= dim.extent);
    result.base = is_outside ? nullptr : result.base + positions[d] * dim.stride;
  }
  return result;
}

// The bytes that an input spans, relative to its first element. `is_known` is false without every extent.
struct reach {
  accx_int from = 0, to;
  bool is_known = true;

  explicit reach(const accx_input &input) : to(input.element_bytes) {
    bool is_empty = false;
    for (int d = 0; d < input.rank; d++) {
      const accx_dim &dim = input.dims[d];
      is_known &= dim.extent >= 0 && !dim.indirect;
      is_empty |= dim.extent == 0;
      (dim.stride < 0 ? from : to) += (dim.extent - 1) * dim.stride;
    }
    if (is_empty || !input.base) from = to = 0;
  }
};

// An input whose value is 1 if the bytes that two arrays span may overlap, and otherwise 0.
inline accx_input overlap_of(const accx_input &a, const accx_input &b) {
  const reach first(a), second(b);
  const bool are_apart = a.base + first.to <= b.base + second.from || b.base + second.to <= a.base + first.from;
  // A device address may lead into the copy of a host array.
  const bool are_comparable = first.is_known && second.is_known && accx_is_host_address(a.base) == accx_is_host_address(b.base);
  return {nullptr, nullptr, !(are_comparable && are_apart), 0, 0, {}};
}

// A variable's address on the device, and the memory that kernels may reach through it.
template <class T> struct located {
  T *data;
  const char *begin, *end;
  const char *host;  // the host address that corresponds to `data`
  bool needs_guard;

  long long elements() const { return size_t(end - begin) / size_of<T>; }

  // Whether 32-bit subscripts reach all of it.
  bool is_small() const {
    const auto is_near = [&](const char *edge) { return abs((long long)(size_t(edge) - size_t(data))) / (long long)size_of<T> < 1 << 30; };
    return !begin || (is_near(begin) && is_near(end));
  }

  guarded_argument<T> guarded() const { return {data, needs_guard ? size_t(begin) : 0, needs_guard ? size_t(end) : ~size_t(0)}; }
};

template <class T> located<T> within(accx_window window, const accx_input &variable, bool needs_guard) {
  const reach own(variable);
  located<T> result = {reinterpret_cast<T *>(window.base), window.begin, window.end, variable.base, needs_guard};
  if (own.is_known && window.base + own.from > result.begin) result.begin = window.base + own.from;
  if (own.is_known && window.base + own.to < result.end) result.end = window.base + own.to;
  return result;
}

template <class T>
located<T> locate(accx_region *region, const char *name, const accx_input &variable, int flags = 0, const accx_input *section = nullptr) {
  return within<T>(accx_locate(region, name, &variable, section, flags), variable, false);
}

// The same for a variable that `cover` has placed.
template <class T>
located<T> locate(accx_region *region, const char *name, accx_placement placement, const accx_input &variable, int flags = 0,
                  const accx_input *section = nullptr) {
  const accx_window window = placement.anchor ? accx_locate_at(region, &variable, placement.anchor, flags) : accx_window{};
  if (window.end) return within<T>(window, variable, placement.needs_guard);
  return locate<T>(region, name, variable, flags | (placement.is_optional ? ACCX_OPTIONAL : 0), section);
}

template <class T> size_t displacement(const located<T> &variable) { return size_t(variable.data) - size_t(variable.host); }

// For a pointer that is only compared with `other`: gives it the same distance from `other` as on the host, whether or
// not its own target is mapped.
template <class T, class U> void place_beside(located<T> &pointer, const located<U> &other) {
  if (pointer.host && other.host) pointer.data = reinterpret_cast<T *>(size_t(pointer.host) + displacement(other));
}

// Fails if two pointers that the region dereferences, and also orders or subtracts, lie in different mappings.
template <class T, class U>
void check_beside(accx_region *region, const char *name, const located<T> &one, const char *other_name, const located<U> &other) {
  if (!one.host || !other.host || displacement(one) == displacement(other)) return;
  accx_fail(region, "`%s` and `%s` are compared, but point into data that was mapped apart\n  map the array that holds both",
            name, other_name);
}

// A firstprivate array or record: a copy of the host's, with the same strides.
template <class T> located<T> snapshot(accx_region *region, const char *name, const accx_input &variable) {
  const reach own(variable);
  if (!own.is_known) accx_fail(region, "firstprivate `%s` is not one block of known size\n  give a section of it", name);
  if (own.from == own.to) return {};
  char *copy = static_cast<char *>(accx_scratch(region, own.to - own.from, variable.base + own.from));
  return {reinterpret_cast<T *>(copy - own.from), copy, copy + (own.to - own.from)};
}

template <class A, class B> bool overlap(const located<A> &a, const located<B> &b) {
  return a.begin < b.end && b.begin < a.end;
}

template <class... Truth> bool any(Truth... tests) { return (tests || ...); }

// A lower bound that the host passes, since it is not a constant.
constexpr long long as_passed = -0x7fffffffffffffff;

// Builds an array's layout from its input. For an assumed size, `room` is the number of elements in its mapping.
template <class T, int Rank, bool UnitStride = false>
layout<general, Rank, UnitStride> layout_of(accx_region *region, const char *name, const accx_input &array,
                                            const long long (&lowers)[Rank], long long room = 0) {
  axis axes[Rank] = {{0, 0, 1}};
  constexpr accx_int bytes = size_of<T>;
  for (int d = 0; d < Rank && d < array.rank && array.base; d++) {
    const accx_dim &dim = array.dims[d];
    const bool is_used = dim.extent != 0 && dim.extent != 1;
    if (is_used && (dim.stride % bytes != 0 || (UnitStride && d == 0 && dim.stride != bytes)))
      accx_fail(region, "the elements of `%s` lie %lld bytes apart, which kernels cannot address\n  pass a contiguous copy",
                name, (long long)dim.stride);
    const long long stride = is_used || d > 0 ? dim.stride / bytes : 1;
    axes[d] = {lowers[d] == as_passed ? dim.lower : lowers[d], dim.extent >= 0 ? dim.extent : room / max(abs(stride), 1LL) + 1, stride};
  }
  return layout<general, Rank, UnitStride>::of(axes);
}

// Rounds a section of a pointer's target out to whole elements of type T.
template <class T> accx_input whole_elements(accx_region *region, const char *name, accx_input section) {
  const reach own(section);
  constexpr accx_int bytes = size_of<T>;
  if (!own.is_known) accx_fail(region, "private `%s` is not one block of known size", name);
  const accx_int offset = section.base - section.origin;
  const accx_int first = (offset - modulo(offset, bytes)) / bytes;
  section.base = section.origin + first * bytes;
  section.element_bytes = bytes, section.rank = 1;
  section.dims[0] = {first, (offset + own.to - first * bytes + bytes - 1) / bytes, bytes, 0};
  return section;
}

// Device memory for a local of the region, reused each time its declaration is reached.
class buffer {
 public:
  template <class T> T *reserve(accx_region *region, long long count = 1) {
    const size_t wanted = max(count, 1LL) * sizeof(T);
    if (wanted > bytes) memory = accx_scratch(region, bytes = max(wanted, 2 * bytes), nullptr);
    return static_cast<T *>(memory);
  }

 private:
  void *memory = nullptr;
  size_t bytes = 0;
};

}  // namespace accx
