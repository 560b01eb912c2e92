// Atomics of every size, in global, shared and private memory.
#include "accx/atomic.cuh"
#include "support.cuh"

namespace accx {

constexpr int blocks = 3, threads = 40, total = blocks * threads;

// Neighbouring elements are updated at once, and each old value must be seen exactly once.
template <class T> __global__ void count_up(T *counts, int *seen) {
  const T old = atomic_combine<op::add>(&counts[0], one<T>());
  atomic_accumulate<op::add>(&seen[convert<int>(old)], 1);
  atomic_accumulate<op::add>(&counts[1], one<T>());
  atomic_update(&counts[2], [](T x) { return x + one<T>(); });

  __shared__ T in_shared;
  if (gang::leads()) in_shared = T{};
  gang::barrier();
  atomic_accumulate<op::add>(&in_shared, one<T>());
  gang::barrier();
  CHECK(atomic_read(&in_shared) == convert<T>(threads));

  // As in a routine, the compiler cannot tell where this points.
  T own = one<T>(), *anywhere = counts[4] == T{} ? &own : counts;
  atomic_accumulate<op::add>(anywhere, one<T>());
  CHECK(atomic_exchange(anywhere, T{}) == convert<T>(2) && atomic_read(anywhere) == T{});
}

// Every value that is put in comes out once, bar the last.
template <class T> __global__ void pass_along(T *slot, int *seen) {
  atomic_accumulate<op::add>(&seen[convert<int>(atomic_exchange(slot, convert<T>(thread_number() + 1)))], 1);
}

template <class T> __global__ void take_last(T *slot, int *seen) { seen[convert<int>(*slot)]++; }

template <class T> void check_type() {
  for (size_t offset = 0; offset <= alignof(T); offset += alignof(T)) {
    T *counts = reinterpret_cast<T *>(zeros<char>(6 * sizeof(T)) + offset);
    int *seen = zeros<int>(total + 1);
    run(count_up<T>, {blocks}, {threads}, counts, seen);
    run(expect<T>, {1}, {3}, counts, convert<T>(total));
    run(expect<int>, {1}, {total}, seen, 1);
    seen = zeros<int>(total + 1);
    run(pass_along<T>, {blocks}, {threads}, counts + 3, seen);
    run_once(take_last<T>, counts + 3, seen);
    run(expect<int>, {1}, {total + 1}, seen, 1);
  }
}

template <class Op, class T> __global__ void accumulate(T *results) {
  if (thread_number() % 7) atomic_accumulate<Op>(&results[thread_number() % 3 / 2], T(thread_number() * 37 % 101 - 50));
}

template <class Op, class T> void check_operator() {
  T *results = zeros<T>(2), expected[2] = {Op::template identity<T>(), Op::template identity<T>()};
  run(fill<T>, {1}, {2}, results, expected[0]);
  run<false>(accumulate<Op, T>, {blocks}, {threads}, results);
  for (int t = 0; t < total; t++)
    if (t % 7) expected[t % 3 / 2] = Op::apply(expected[t % 3 / 2], T(t * 37 % 101 - 50));
  for (int k = 0; k < 2; k++) run_once(expect<T>, results + k, expected[k]);
}

template <class Op, class... T> void check_operators() { (check_operator<Op, T>(), ...); }

__global__ void swap_others(bool *flags, int **pointer, int *target) {
  CHECK(!atomic_combine<op::any>(&flags[1], true) && atomic_read(&flags[1]) && !flags[0] && !flags[2]);
  CHECK(atomic_exchange(pointer, target) == nullptr);
  CHECK(atomic_update(pointer, [](int *p) { return p + 1; }) == target && atomic_read(pointer) == target + 1);
}

// The emulator never pools atomics, so the pooling is tested on lanes that are named.
__global__ void pool_peers(unsigned active, unsigned groups) {
  const unsigned lane = threadIdx.x;
  if (!(active >> lane & 1)) return;
  const unsigned peers = __match_any_sync(active, lane * lane % groups);
  const unsigned long long pooled = detail::reduce_peers<op::add>(active, peers, 1ull << lane);
  if (unsigned(trailz(peers)) == lane) CHECK(pooled == peers);
  __shared__ char targets[32];
  CHECK(detail::lanes_collide(active, targets) && !detail::lanes_collide(active, targets + lane));
}

void test() {
  check_type<signed char>();
  check_type<unsigned short>();
  check_type<int>();
  check_type<long long>();
  check_type<float>();
  check_type<double>();
  check_type<complex<float>>();
  check_type<complex<double>>();
  check_operators<op::max, short, int, unsigned, long long, unsigned long long, float, double>();
  check_operators<op::min, signed char, int, unsigned, long long, float>();
  check_operators<op::bit_and, unsigned char, int, long long>();
  check_operators<op::bit_or, short, unsigned, long long>();
  check_operators<op::bit_xor, int, unsigned long long>();
  check_operators<op::multiply, unsigned short, int>();
  run_once(swap_others, zeros<bool>(4), zeros<int *>(), zeros<int>(2));
  const unsigned masks[] = {~0u, 0x5a5a3c71, 0x80000001};
  for (unsigned active : masks)
    for (unsigned groups = 1; groups < 40; groups += 3) run(pool_peers, {1}, {32}, active, groups);
}

}  // namespace accx

int main() { accx::test(); }
