#!/bin/sh
# Output from a region is the host's, byte for byte and on the same stream, and none is lost however much there is.
set -e
d=$(mktemp -d); trap 'rm -rf "$d"' EXIT; cd "$d"
cat > forms.c <<'END'
#include <stdint.h>
#include <stdio.h>
int main(int argc, char **argv) {
  char word[4] = {'a', 'b', 'c', 'd'}, name[] = "a name longer than one word";
  int n = 300 + (argv[argc] != 0);
  double x = 0.1 * n;
  if (argc > 1) {
#pragma acc parallel loop
    for (int i = 0; i < 150000; i++) printf("line %6d of %s: %zu %g\n", i, "many", (size_t)i << 20, i * x);
    return 0;
  }
#pragma acc serial
  {
    printf("%hhd %hhu %hd %ld %lld %jd %zx %td %#o\n", n, n, n * n, -1L * n, 1LL << 40, (intmax_t)-n, (size_t)n, 5L, n);
    printf("[%*d] [%-*d] [%*d] [%.*f] [%*.*e] [%.*f] 100%%\n", 6, n, 6, n, -6, n, 2, x, 12, 3, x, -1, x);
    printf("%c%3c [%s] [%10s] [%-6.2s] [%.4s] [%.*s] %s\n", 'x', word[1], name, "r", name, word, n - 297, word, "");
    printf("%a %A %G %+.0f % d %05d %lf %p\n", x, x, 1e-10 * x, x, n, n, (float)x, (void *)0);
    printf("%3$s %1$d %1$x %2$*4$.*5$f\n", n, x, name, 9, 1);
    fprintf(stderr, "to stderr: %d\n", n);
    fputs(name, stdout), fputc('!', stdout), putchar('\n');
  }
}
END
cat > forms.f90 <<'END'
program forms
  real(8) :: x(12)
  character(12) :: name
  integer :: i, k(40)
  x = [0d0, 1.5d0, -0.25d0, 0.099999d0, 999.9996d0, 123456.789d0, -1d-9, 1d20, 1d9, 1d-101, -0.001d0, 0.1d0]
  name = 'short'
  k = [(i**3, i=1, 40)]
  !$acc serial
  do i = 1, size(x)
    print *, x(i), real(x(i)), cmplx(x(i), 2), cmplx(1, x(i), 8), i, i > 2, 'a', 'b'
    print '(f8.3, f5.3, f0.2, f6.0, e12.4, e9.4, es12.3, en14.3, d12.4, e14.4e3, g12.4, g14.4e3)', spread(x(i), 1, 12)
    print '(g0, 1x, g0, 1x, g0.4, 1p, e12.4, g12.4, -1p, e12.4, 2p, f10.2, 3x)', real(x(i)), spread(x(i), 1, 6)
  end do
  print *, k
  print '(*(i0, :, ","))', k, k, k
  print '(i3, i6.5, z4, o4.3, l3, 2x, /, (3i4))', k(10), k(3), k(6), k(2), .true., k(1:5)
  print '("[", a, "][", a8, "][", a3, "][", a, "]")', trim(name), trim(name), name, name
  write (0, *) 'to stderr: ', trim(name), k(2)
  !$acc end serial
end program
END
agree() {
  $1 "$2" -o host
  ${ACCX-accx} $1 "$2" -o device
  ./host > host.out 2> host.err
  ./device > device.out 2> device.err
  diff host.out device.out
  diff host.err device.err
}
agree gfortran forms.f90
agree gcc forms.c
[ "$(./host many | cksum)" = "$(./device many | LC_ALL=C sort | cksum)" ]
echo PASS
