/* What translated host code calls. It includes nothing, so that it can precede any user header.
 *
 * Host code passes a construct's inputs one call at a time, then calls the construct's launcher in the
 * kernels file. Inputs stack up per thread, so a clause may call a function that has directives itself.
 */
#ifndef ACCX_HOST_H
#define ACCX_HOST_H
#ifdef __cplusplus
extern "C" {
#endif

/* Only the address is taken, so the compiler need not warn that the variable has no value yet. */
#if defined(__GNUC__) && !defined(__clang__) && __GNUC__ >= 11
#define ACCX_ADDRESS_ONLY __attribute__((__access__(__none__, 1)))
#else
#define ACCX_ADDRESS_ONLY
#endif

typedef __INT64_TYPE__ accx_int;

/* One dimension of an input. The stride is in bytes, and an extent that is not known is -1. */
typedef struct accx_dim {
  accx_int lower, extent, stride;
  accx_int indirect; /* the elements are pointers, each to its own copy of the faster dimensions */
} accx_dim;

/* A clause's integer or truth value. */
void accx_pass_value(accx_int value);

/* A scalar, pointer or struct; null if it is absent. */
ACCX_ADDRESS_ONLY void accx_pass_object(const volatile void *object, accx_int bytes);

/* Part of the array whose element 0 is at `origin`: `extent` elements from `lower`, fastest dimension first. */
ACCX_ADDRESS_ONLY void accx_pass_section(const volatile void *origin, accx_int element_bytes, int rank,
                                         const accx_dim *dims);

/* Fortran. `descriptor` is a C descriptor (null, or with a null base, if absent), whose lower bounds are lost;
 * accx_pass_lower restores one, counting dimensions from 0, in the input passed last. */
void accx_pass_descriptor(const void *descriptor);
void accx_pass_lower(int dimension, accx_int lower);

/* Marks the input passed last as an assumed-size array. A descriptor cannot show that, because gfortran also gives the
 * empty `a(2:0)` an extent of -1. */
void accx_pass_assumed_size(void);

/* Fortran: gives the input passed last another first element and element size, and keeps its extents and strides. */
void accx_pass_first(const volatile void *element, accx_int bits);

/* On the multicore target, whether several threads may call the routines that files offer to one another. */
int accx_routines_are_reentrant(void);

/* After a compute construct's launcher: whether the host must run the region itself. If so, accx_host_done
 * follows the region, and restores the variables that were private to it. It returns 0. */
int accx_runs_on_host(void);
int accx_host_done(void);

/* Ends a sequence of regions, and waits for those that put their wait off until then (accx_defer_wait). */
void accx_wait_deferred(void);

/* The first opens a data construct whose `if` clause is false. The second closes the thread's innermost one. */
void accx_data_skip(void);
void accx_data_end(void);

/* Memory for the host's copy of a work array. The second takes the address of the pointer, as `cleanup` gives it. */
void *accx_reserve_host(accx_int bytes, accx_int alignment);
void accx_release_host(void *holder);

/* host_data: takes the input passed last, and returns the device address of its origin. */
void *accx_use_device(const char *file, int line, const char *name, int if_present);

/* Fortran: stops the program, because a variable in `use_device` has gaps. */
void accx_fail_not_contiguous(const char *file, int line, const char *name);

/* accx_use_device, for when its `if` clause is false: gives the origin itself. */
void *accx_use_host(void);

/* Takes the input passed last, and returns whether it is present on the device. */
int accx_has_copy(void);

/* Takes a `declare`d variable as it was passed before a statement and after it. If its storage has changed, deletes
 * the old storage's device copy. Returns whether the new storage needs one. */
int accx_follow_storage(void);

/* Takes an allocatable, whose device copy is deleted when its storage is freed. The link must wrap free and realloc. */
void accx_delete_when_freed(void);

/* Whether host code may follow a pointer: it is neither null nor a device address. */
ACCX_ADDRESS_ONLY int accx_is_host_address(const volatile void *address);

/* Whether a pointer leads into data that is present on the device, or is the origin of a section that is. */
ACCX_ADDRESS_ONLY int accx_is_mapped(const volatile void *address);

#ifdef __cplusplus
}
#endif
#endif
