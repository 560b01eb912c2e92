# An ordinary makefile, which knows nothing of accx:
#
#   make FC='accx gfortran' CC='accx gcc'

FC = gfortran
FFLAGS = -O2 -cpp -MMD -MP
CFLAGS = -O2 -MMD -MP
VPATH = src

heat: main.o libheat.a
	$(FC) $^ -o $@

libheat.a: material.o solver.o energy.o cell.o
	$(AR) rcs $@ $^

%.o: %.f90
	$(FC) $(FFLAGS) -c $< -o $@

%.o: %.F90
	$(FC) $(FFLAGS) -c $< -o $@

solver.o: material.o
main.o: solver.o

# Without this, make would take a .mod file for Modula-2 source.
%.o: %.mod

-include *.d
