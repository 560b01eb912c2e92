/* What the Fortran modules for NVIDIA's libraries need from C. runtime-c/nvidia/base.f90 declares these. */
#include <dlfcn.h>
#include <string.h>

#include "core/section.h"
#include "device/device.h"

void accx_library_fail(const char *message) { accx_fatal("in a call of an NVIDIA library, %s", message); }

/* Older gfortrans describe most `c_ptr` arguments by the address that they hold, but a dummy by its own address. */
static void *pointer_from_old_gfortran(void *base) {
  if (!base || accx_points_to_device(base)) return base;
  void *held = *(void **)base;
  if (held && !accx_points_to_device(held))
    accx_library_fail("a `c_ptr` holds a host address; with this gfortran, pass the variable that it points to");
  return held;
}

/* `of_null` describes a null `c_ptr`. */
static void *address_of(const void *descriptor, const void *of_null, accx_int *element_bytes) {
  accx_input input, null;
  accx_input_of_native_descriptor(descriptor, &input);
  if (accx_native_descriptors_are_alike(descriptor, of_null)) {
    accx_input_of_native_descriptor(of_null, &null);
    *element_bytes = 1;
    return null.base ? *(void **)input.base : pointer_from_old_gfortran(input.base);
  }

  accx_section section;
  accx_section_of(&input, &section);
  if (section.span && (section.rank || section.begin != input.base))
    accx_library_fail("an array section is not contiguous; pass its first element and the leading dimension");
  *element_bytes = input.element_bytes;
  return input.base;
}

/* The module procedure `examine`, under gfortran's name and flang's. */
void __accx_nv_base_MOD_examine(const void *descriptor, const void *of_null, void **address, accx_int *element_bytes) {
  *address = address_of(descriptor, of_null, element_bytes);
}

void _QMaccx_nv_basePexamine(const void *descriptor, const void *of_null, void **address, accx_int *element_bytes) {
  *address = address_of(descriptor, of_null, element_bytes);
}

/* The host's BLAS routine if `array` is in host memory, else null. It is looked up at run time, since a program that
 * passes only device arrays need not link a BLAS. */
void *accx_host_blas(const char *symbol, const void *array) {
  if (accx_points_to_device(array)) return NULL;
  void *routine = dlsym(RTLD_DEFAULT, symbol);
  void *library = routine ? NULL : dlopen("libblas.so.3", RTLD_LAZY);
  if (library) routine = dlsym(library, symbol);
  if (routine) return routine;
  accx_error("`%.*s` of the cublas module was given host arrays, and no shared BLAS library was found",
             (int)strlen(symbol) - 1, symbol);
  accx_note("help: for cuBLAS, put the call in `host_data`; for the host, link a BLAS after -Wl,--no-as-needed");
  accx_die();
}
