#!/bin/sh
# A summary left by `translate` gives way to the `.mod` file once the module has been edited and compiled without it.
set -e
d=$(mktemp -d); trap 'rm -rf "$d"' EXIT; cd "$d"
printf 'module k\n  integer, parameter :: c = 7\nend module\n' > k.f90
cat > p.f90 <<END
program p
  use k
  integer :: a(3)
  !\$acc parallel loop
  do i = 1, 3
    a(i) = c
  end do
  print *, 'host', c, 'device', a(3)
  if (a(3) /= c) error stop 'FAIL'
  print *, 'PASS'
end program
END
${ACCX:-accx} translate k.f90 -o .
sed -i 's/c = 7/c = 11/' k.f90
gfortran -c k.f90
${ACCX:-accx} gfortran p.f90 k.o -o p
./p
