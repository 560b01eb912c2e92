// Barriers, broadcasts and reductions in teams of every shape.
#include "support.cuh"

namespace accx {

struct large {
  short values[301];
};

template <class Team, class Op, class T, class F> __device__ void check_reduction(int rank, int size, F value_of) {
  T expected = Op::template identity<T>();
  for (int other = 0; other < size; other++) expected = Op::apply(expected, value_of(other));
  CHECK(Team::template reduce<Op>(T(value_of(rank))) == expected);
}

template <class Team> __device__ void check_team(int rank, int size, int seed, int *own_slots) {
  CHECK(Team::leads() == (rank == 0));
  check_reduction<Team, op::add, double>(rank, size, [=](int r) { return r + seed; });
  check_reduction<Team, op::add, double>(rank, size, [=](int r) { return r % 7 * 0.5; });
  check_reduction<Team, op::max, signed char>(rank, size, [=](int r) { return -2 - (r + seed) % 100; });
  check_reduction<Team, op::min, float>(rank, size, [=](int r) { return size - r; });
  check_reduction<Team, op::bit_xor, unsigned long long>(rank, size, [=](int r) { return 0x123456789ull * r; });
  check_reduction<Team, op::all, bool>(rank, size, [=](int r) { return r != seed; });
  check_reduction<Team, op::multiply, complex<double>>(rank, size, [=](int) { return complex<double>{0, 1}; });

  CHECK(Team::broadcast(rank + seed) == seed);
  CHECK(Team::broadcast(rank - seed) == -seed);
  CHECK(Team::broadcast(own_slots + rank) == own_slots);
  large whole;
  for (int i = 0; i < 301; i++) whole.values[i] = short(i + rank);
  whole = Team::broadcast(whole);
  for (int i = 0; i < 301; i++) CHECK(whole.values[i] == i);

  own_slots[rank] = rank + seed;
  Team::barrier();
  CHECK(own_slots[size - 1 - rank] == size - 1 - rank + seed);
  Team::barrier();
}

__global__ void __launch_bounds__(1024) in_gangs() {
  __shared__ int slots[1024];
  check_team<gang>(detail::thread_rank(), detail::block_threads(), blockIdx.x, slots);
}

// Rows take different numbers of trips, and some take none.
__global__ void __launch_bounds__(1024) in_workers() {
  __shared__ int slots[1024];
  const int trips = (threadIdx.y + 1) % 3;
  for (int trip = 0; trip < trips; trip++)
    check_team<worker>(threadIdx.x, blockDim.x, threadIdx.y + trip, slots + threadIdx.y * blockDim.x);
  CHECK(gang::reduce<op::add>(int(worker::leads())) == int(blockDim.y));
}

__global__ void __launch_bounds__(1024)
in_grid(long long *sums, partials<long long> first, partials<long long> second) {
  CHECK(grid::leads() == (thread_number() == 0));
  grid::reduce<op::add>(thread_number() + 1LL, &sums[0], first);
  grid::reduce<op::add>(-1LL, &sums[1], second);
}

__global__ void identities() {
  CHECK(op::max::identity<int>() == -2147483647 - 1 && op::max::identity<unsigned char>() == 0);
  CHECK(op::min::identity<short>() == 32767 && op::min::identity<unsigned long long>() == ~0ull);
  CHECK(op::max::identity<float>() == -infinity<float>() && op::min::identity<double>() == infinity<double>());
  CHECK(op::min::identity<bool>() && !op::max::identity<bool>() && op::add::apply(true, true));
  CHECK(op::bit_and::identity<unsigned short>() == 0xffff && op::bit_or::apply(op::bit_or::identity<int>(), 6) == 6);
  CHECK(op::all::apply(2.5, 0.5) == 1 && op::any::apply(complex<float>{}, {0, 2}) == complex<float>{1, 0});
  CHECK(op::equivalent::apply(op::equivalent::identity<int>(), 0) == 0 && op::equivalent::apply(0, 0) == 1);
  CHECK(op::not_equivalent::apply(op::not_equivalent::identity<bool>(), true) && !op::not_equivalent::apply(1, 1));
}

void test() {
  run_once(identities);
  const shape gangs[] = {{1}, {5}, {32}, {33}, {7, 3, 5}, {128}, {1000}, {1024}};
  for (shape block : gangs) run(in_gangs, {2}, block);
  const shape workers[] = {{1, 1}, {1, 37}, {2, 3}, {8, 9}, {32, 4}, {24}, {100}, {16, 64}};
  for (shape block : workers) run(in_workers, {2}, block);

  unsigned *counters = zeros<unsigned>(2);
  const partials<long long> first = {counters, zeros<long long>(1000)}, second = {counters + 1, zeros<long long>(1000)};
  const shape launches[][2] = {{{1}, {1}}, {{1}, {200}}, {{3, 4, 5}, {7, 3, 2}}, {{1000}, {3}}, {{9}, {1024}}};
  for (const auto &launch : launches) {
    const long long threads = launch[0].size() * launch[1].size();
    long long *sums = zeros<long long>(2);
    for (int repeat = 0; repeat < 2; repeat++) run(in_grid, launch[0], launch[1], sums, first, second);
    run_once(expect<long long>, sums, threads * (threads + 1));
    run_once(expect<long long>, sums + 1, -2 * threads);
  }
}

}  // namespace accx

int main() { accx::test(); }
