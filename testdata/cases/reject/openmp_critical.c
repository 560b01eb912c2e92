/* OpenMP outside the offload subset is refused in device code, not dropped.
   accx-options: --openmp-target */
int main(void) {
  int total = 0;
#pragma omp target teams distribute parallel for map(total)
  for (int i = 0; i < 8; i++) {
#pragma omp critical /* expect-error */
    total += i;
  }
  return total - 28;
}
