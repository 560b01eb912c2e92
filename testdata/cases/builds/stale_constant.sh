#!/bin/sh
# Editing a constant that a module's routine takes from another module rebuilds the routine's users.
# Set ACCX to the translator, or to nothing for the plain compiler.
set -e
d=$(mktemp -d); trap 'rm -rf "$d"' EXIT; cd "$d"
cat > constants.f90 <<END
module constants
  integer, parameter :: factor = 1
end module
END
cat > physics.f90 <<END
module physics
  use constants, only: factor
  private
  public scaled
contains
  integer function scaled(i)
    !\$acc routine seq
    scaled = factor*i
  end function
end module
END
cat > main.f90 <<END
program main
  use physics
  integer :: a(3)
  !\$acc parallel loop
  do i = 1, 3
    a(i) = scaled(i)
  end do
  print *, 'host', scaled(3), 'device', a(3)
  if (a(3) /= scaled(3)) error stop 'FAIL'
  print *, 'PASS'
end program
END
printf 'cmake_minimum_required(VERSION 3.18)\nproject(p Fortran)\nadd_executable(main main.f90 physics.f90 constants.f90)\n' > CMakeLists.txt
if [ -n "${ACCX-accx}" ]; then FC=$(${ACCX-accx} config --wrapper gfortran); else FC=gfortran; fi
FC=$FC cmake -B build > /dev/null
cmake --build build > /dev/null
sleep 1
sed -i 's/factor = 1/factor = 2/' constants.f90
cmake --build build > /dev/null
build/main
