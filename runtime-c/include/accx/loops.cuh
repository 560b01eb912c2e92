// Distributes a loop's iterations among threads: `for (int i : across<gangs<0>, lanes>(up_to(1, n)))`. A trip is an
// iteration's number, counted from 0.
#pragma once
#include "array.cuh"

namespace accx {

// To OpenMP's queries, each block is a team.
ACCX_DEVICE int team_number() { return int(blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z)); }
ACCX_DEVICE int team_count() { return int(gridDim.x * gridDim.y * gridDim.z); }

// The values of a loop's index. The arithmetic is unsigned, so that bounds near the type's limits are exact.
template <class I> struct range {
  using count = bits_of<I>;
  I first, step;
  count trips;

  ACCX_DEVICE I operator[](count trip) const { return I(count(first) + trip * count(step)); }
};

// `up_to` and `down_to` include their limit, and `below` and `above` stop before it.
template <class A, class B, class I = common<A, B>> ACCX_DEVICE range<I> up_to(A first, B last, given<I> step = 1) {
  using U = bits_of<I>;
  return {I(first), step, first <= last ? (U(last) - U(first)) / U(step) + 1 : 0};
}

template <class A, class B, class I = common<A, B>> ACCX_DEVICE range<I> down_to(A first, B last, given<I> step = -1) {
  using U = bits_of<I>;
  return {I(first), step, first >= last ? (U(first) - U(last)) / -U(step) + 1 : 0};
}

template <class A, class B, class I = common<A, B>> ACCX_DEVICE range<I> below(A first, B limit, given<I> step = 1) {
  using U = bits_of<I>;
  return {I(first), step, first < limit ? (U(limit) - U(first) - 1) / U(step) + 1 : 0};
}

template <class A, class B, class I = common<A, B>> ACCX_DEVICE range<I> above(A first, B limit, given<I> step = -1) {
  using U = bits_of<I>;
  return {I(first), step, first > limit ? (U(first) - U(limit) - 1) / -U(step) + 1 : 0};
}

// The step's sign gives the direction.
template <class I> ACCX_DEVICE range<I> towards(I first, I last, I step) {
  return step > 0 ? up_to(first, last, step) : down_to(first, last, step);
}

// Numbers the trips of a collapsed nest.
template <class... I> ACCX_DEVICE range<long long> collapsed(const range<I> &...loops) {
  return {0, 1, (1ull * ... * loops.trips)};
}

// Levels of parallelism. Each gives the calling thread's position in the level, and the level's size, which is at most
// 2^31.
template <int Axis> ACCX_DEVICE unsigned component(unsigned x, unsigned y, unsigned z) {
  return Axis == 0 ? x : Axis == 1 ? y : z;
}

template <int Axis = 0> struct gangs {
  static ACCX_DEVICE unsigned position() {
    const unsigned block = component<Axis>(blockIdx.x, blockIdx.y, blockIdx.z);
    return is_reversed() ? size() - 1 - block : block;
  }
  static ACCX_DEVICE unsigned size() { return component<Axis>(gridDim.x, gridDim.y, gridDim.z); }
};

template <int Axis> struct threads {
  static ACCX_DEVICE unsigned position() { return component<Axis>(threadIdx.x, threadIdx.y, threadIdx.z); }
  static ACCX_DEVICE unsigned size() { return component<Axis>(blockDim.x, blockDim.y, blockDim.z); }
};

using lanes = threads<0>;
using workers = threads<1>;

ACCX_DEVICE int lane() { return threadIdx.x; }

// Several levels together, outermost first.
template <class... Level> struct together {
  static ACCX_DEVICE unsigned position() {
    unsigned result = 0;
    ((result = result * Level::size() + Level::position()), ...);
    return result;
  }
  static ACCX_DEVICE unsigned size() { return (1u * ... * Level::size()); }
};

// Every thread along one axis of the grid.
using x = together<gangs<0>, threads<0>>;
using y = together<gangs<1>, threads<1>>;
using z = together<gangs<2>, threads<2>>;

// `trip + stride`, or `trips` if that is past the end.
template <class U> ACCX_DEVICE U advance(U trip, given<U> stride, U trips) {
  return trips - trip > stride ? trip + stride : trips;
}

// Iterates over one thread's trips. `Once` promises that it has at most one, so that no loop is compiled.
template <class I, bool Once = false> struct share {
  range<I> loop;
  bits_of<I> trip, stride;

  struct sentinel {};
  ACCX_DEVICE share begin() const { return *this; }
  ACCX_DEVICE sentinel end() const { return {}; }
  ACCX_DEVICE bool operator!=(sentinel) const { return trip < loop.trips; }
  ACCX_DEVICE I operator*() const { return loop[trip]; }
  ACCX_DEVICE void operator++() { trip = Once ? loop.trips : advance(trip, stride, loop.trips); }
};

// Distributes the trips cyclically over the threads of these levels.
template <class... Level, class I> ACCX_DEVICE share<I> across(range<I> loop) {
  return {loop, together<Level...>::position(), together<Level...>::size()};
}

// Runs `body(index(k))` for each k below `Count`. A body may instead make only its loads, and return a function that does
// the rest. Then all of the loads come first.
template <int Count, class Body, class Index, class... Rest> ACCX_DEVICE void run_trips(Body &body, Index index, Rest... rests) {
  if constexpr (is_same<decltype(body(index(0))), void>) {
    ACCX_UNROLL
    for (int k = 0; k < Count; k++) body(index(k));
  } else if constexpr (sizeof...(Rest) < Count) {
    run_trips<Count>(body, index, rests..., body(index(sizeof...(Rest))));
  } else {
    (rests(), ...);
  }
}

template <class Body, class I> ACCX_DEVICE void run_trip(Body &body, I index) {
  run_trips<1>(body, [=](int) { return index; });
}

// Like `across`, unrolled `Count` times so that the loads overlap.
template <int Count, class... Level, class I, class Body> ACCX_DEVICE void each_across(range<I> loop, Body body) {
  using U = bits_of<I>;
  const U stride = together<Level...>::size();
  U trip = together<Level...>::position(), left = loop.trips;
  ACCX_UNROLL_BY(1)
  for (; left / Count >= stride; left -= Count * stride, trip += Count * stride)
    run_trips<Count>(body, [&](int k) { return loop[trip + k * stride]; });
  // The last few are tested one by one, since a loop over them would wait for each load in turn.
  if (trip >= loop.trips) return;
  run_trip(body, loop[trip]);
  ACCX_UNROLL
  for (int k = 1; k < Count; k++)
    if ((loop.trips - trip - 1) / k >= stride) run_trip(body, loop[trip + k * stride]);
}

// Like `across`, for one axis of the grid. In a kernel's compact version that axis has a thread for every trip.
template <class Axis, class Fit, class I> ACCX_DEVICE share<I, Fit::is_compact> along(range<I> loop) {
  return {loop, Axis::position(), Axis::size()};
}

// `gang(static:)`: the numbers of a loop's chunks, and the trips of one of them.
template <class I> ACCX_DEVICE range<long long> chunks(range<I> loop, long long size) {
  return {0, 1, loop.trips == 0 ? 0 : (loop.trips - 1ull) / max(size, 1LL) + 1};
}

template <class I> ACCX_DEVICE range<I> chunk(range<I> loop, long long size, long long number) {
  const unsigned long long length = max(size, 1LL), first = number * length;
  return {loop[first], loop.step, bits_of<I>(min(length, loop.trips - first))};
}

// Thread coarsening: each thread runs `Count` trips at a time, unrolled so that their loads overlap. Along x they are a
// block's width apart, which keeps accesses coalesced. Along y and z they are adjacent, so that they can share loads.
// If the grid has a thread for every trip, each thread runs just one.
template <class Axis, int Count, class Fit = general, class I, class Body> ACCX_DEVICE void each(range<I> loop, Body body) {
  using U = bits_of<I>;
  constexpr bool is_x = is_same<Axis, x>;
  const bool is_spread = Axis::size() >= loop.trips;
  const U gap = is_x ? lanes::size() : 1;
  U first = is_spread ? Axis::position() : is_x ? gangs<0>::position() * gap * Count + lanes::position() : Axis::position() * Count;
  while (first < loop.trips) {
    if (!is_spread && loop.trips - first > (Count - 1) * gap) {
      const I index = loop[first];
      run_trips<Count>(body, [&](int k) -> I { return index + k * I(gap) * loop.step; });
    } else {
      ACCX_UNROLL_BY(1)
      for (U trip = first; trip < loop.trips; trip = is_spread ? loop.trips : advance(trip, gap, loop.trips)) run_trip(body, loop[trip]);
    }
    first = Fit::is_compact ? loop.trips : advance(first, U(Axis::size()) * (is_spread ? 1 : Count), loop.trips);
  }
}

}  // namespace accx
