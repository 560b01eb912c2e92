#pragma acc routine seq
int is_even(int n);

#pragma acc routine seq
int is_odd(int n) { return n == 0 ? 0 : (is_even(n - 1) * 7 + n) % 1000; }
