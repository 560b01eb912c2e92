# accx as a preprocessing step, with every other command in plain view:
#
#   make -f translate.mk [ACCX_TARGET=cpu]

export ACCX_TARGET ?= cuda
FC = gfortran
FFLAGS := -O2 $(shell accx config --fflags --compiler $(FC)) -Jgen
CFLAGS := -O2 $(shell accx config --cflags)
CUFLAGS := $(shell accx config --cuflags --target $(ACCX_TARGET))
LDLIBS := $(shell accx config --libs --target $(ACCX_TARGET) --compiler $(FC))
VPATH = src

UNITS = material solver main energy cell
KERNELS = $(UNITS:%=gen/%.kernels.o)

# -rdc and the device link are needed only because energy.c calls a routine in cell.c.
ifeq ($(ACCX_TARGET),cuda)
  KERNEL_COMPILER = nvcc -rdc=true
  DEVICE_LINK = gen/device-link.o
else
  KERNEL_COMPILER = $(CXX)
endif

heat: $(UNITS:%=gen/%.host.o) $(KERNELS) $(DEVICE_LINK)
	$(FC) $^ $(LDLIBS) -o $@

gen/device-link.o: $(KERNELS)
	nvcc -dlink $(CUFLAGS) $^ $(filter -L%,$(LDLIBS)) -o $@

gen/%.host.f90 gen/%.kernels.cu: %.f90
	accx translate $< -o gen --depfile gen/$*.d --compiler $(FC)

gen/%.host.f90 gen/%.kernels.cu: %.F90
	accx translate $< -o gen --depfile gen/$*.d --compiler $(FC)

gen/%.host.c gen/%.kernels.cu: %.c
	accx translate $< -o gen --depfile gen/$*.d --compiler $(CC)

gen/%.host.o: gen/%.host.f90
	$(FC) $(FFLAGS) -c $< -o $@

gen/%.host.o: gen/%.host.c
	$(CC) $(CFLAGS) -c $< -o $@

gen/%.kernels.o: gen/%.kernels.cu
	$(KERNEL_COMPILER) $(CUFLAGS) -c $< -o $@

# A file is translated after the modules that it uses are compiled.
gen/solver.host.f90 gen/solver.kernels.cu: gen/material.host.o
gen/main.host.f90 gen/main.kernels.cu: gen/solver.host.o

.SECONDARY:
-include gen/*.d
