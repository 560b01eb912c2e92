#!/bin/sh
# A loop cannot see what a routine in another file keeps in static memory. It gets threads only if no file of the
# program says that a routine of its own needs one thread.
# settings: gnu
set -eu
export ACCX_TARGET=multicore OMP_NUM_THREADS=4

cat >main.f90 <<'END'
program main
  implicit none
  external work
  !$acc routine(work) seq
  integer :: a(1000), i
  !$acc parallel loop
  do i = 1, size(a)
    call work(i, a(i))
  end do
  if (any(a /= [(2*i, i=1, size(a))])) error stop 'a wrong result'
  call print_threads()
end program
END
cat >main.c <<'END'
#pragma acc routine seq
void work_(int *i, int *result);
void print_threads_(void);
int main(void) {
  int a[1000];
#pragma acc parallel loop
  for (int i = 0; i < 1000; i++) {
    int copy = i;
    work_(&copy, &a[i]);
  }
  for (int i = 0; i < 1000; i++)
    if (a[i] != 2 * i) return 1;
  print_threads_();
}
END
# libgomp keeps the threads that it has started, so their number shows what the loop had.
cat >threads.c <<'END'
#include <stdio.h>
#include <sys/stat.h>
void print_threads_(void) {
  struct stat tasks;
  if (!stat("/proc/self/task", &tasks)) puts(tasks.st_nlink - 2 < 4 ? "serial" : "threaded");
}
END
gcc -c threads.c
"$ACCX" gfortran -c main.f90 -o fortran.o
"$ACCX" gcc -c main.c -o c.o

# expect WHAT COMPILER-AND-SOURCE...
expect() {
  wanted=$1
  shift
  "$ACCX" "$@" -c -o work.o 2>messages
  if [ "$wanted" = serial ]; then grep -q one-thread messages; else [ ! -s messages ]; fi
  for main in fortran.o c.o; do
    "$ACCX" gfortran "$main" work.o threads.o -o program
    [ "$(./program)" = "$wanted" ] || { echo "$main is not $wanted with $*" && exit 1; }
  done
}

# routine PREFIX DECLARATION [DIRECTIVE]
routine() {
  printf '%s\n' "$1 subroutine work(i, result)" '!$acc routine seq' 'integer, intent(in) :: i' \
    'integer, intent(out) :: result' "$2" 't = i' 'result = i' "${3-}" 'result = result + t' 'end' >work.f90
}

routine '' 'integer :: t'
expect threaded gfortran work.f90
expect serial gfortran -fno-automatic work.f90
routine recursive 'integer :: t'
expect threaded gfortran -fno-automatic work.f90
routine '' 'integer :: t = 0'
expect serial gfortran work.f90
routine pure 'integer :: t' '!$acc atomic'
expect serial gfortran work.f90
printf '%s\n' '#pragma acc routine seq' 'void work_(int *i, int *r) { static int t; t = *i; *r = t + t; }' >work.c
expect serial gcc work.c
echo PASS
