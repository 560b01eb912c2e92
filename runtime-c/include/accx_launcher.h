/* What a launcher calls. A launcher is the host function, in the kernels file, that carries out one directive:
 *
 *   accx_begin, [accx_queue, accx_wait], data actions, addresses and scalars, launches, accx_end or accx_hold
 *
 * Every function reports its own errors, with the user's names and lines, and exits.
 */
#ifndef ACCX_LAUNCHER_H
#define ACCX_LAUNCHER_H
#include <stddef.h>

#include "accx_host.h"
#ifdef __cplusplus
extern "C" {
#endif

#define ACCX_MAX_RANK 15

/* A location in the user's source, in static storage. `what` is the name of a directive or a kernel. */
typedef struct accx_site {
  const char *file;
  int line;
  const char *procedure, *what;
} accx_site;

typedef struct accx_input {
  char *base;   /* the first element; null if the variable is absent or not allocated */
  char *origin; /* the address of element 0: for the C section `p[10:n]`, it is `p` */
  accx_int value;
  accx_int element_bytes;
  int rank;
  accx_dim dims[ACCX_MAX_RANK];
} accx_input;

/* One execution of a directive. */
typedef struct accx_region accx_region;

/* Takes the last `count` inputs that this thread passed. They stay valid until accx_end or accx_hold. */
accx_region *accx_begin(const accx_site *site, int count, const accx_input **inputs);

/* Undoes the region's accx_map and accx_attach calls, frees its scratch and, without a queue, waits for its work. */
void accx_end(accx_region *region);

/* Lets accx_end return before the region's kernels have finished, if the host cannot see their data. The caller promises
 * that they print nothing, and reach no device memory but what the launcher has located. */
enum {
  ACCX_IN_SEQUENCE = 1 << 0,  /* the host calls nothing but launchers until accx_wait_deferred */
  ACCX_INDEFINITELY = 1 << 1, /* --defer-waits */
};
void accx_defer_wait(accx_region *region, int until);

/* Lets the runtime hold back the region's short kernels, and submit several at once. For a region on a queue, the caller
 * makes the same promise. */
void accx_allow_batching(accx_region *region);

/* Ends a data construct's launcher: the mappings last until the matching accx_data_end. */
void accx_hold(accx_region *region);

/* Whether a compute region runs on the host: because `wanted`, or because the host is the current device. If so,
 * the launcher names its private variables with accx_preserve and calls accx_end. Data actions do nothing
 * while the host is the current device. */
int accx_falls_back(accx_region *region, int wanted);
void accx_preserve(accx_region *region, const accx_input *variable);

/* Queues (§2.16). `device` is -1 for the current one, and no `queues` means all. Call accx_queue first. */
void accx_queue(accx_region *region, accx_int queue);
void accx_wait(accx_region *region, accx_int device, int count, const accx_int *queues);

/* A data action is a set of these flags. With none it is `create`, or `delete` on exit. */
enum {
  ACCX_IN = 1 << 0,
  ACCX_OUT = 1 << 1,
  ACCX_ZERO = 1 << 2,
  ACCX_PRESENT = 1 << 3,    /* must be present, or be a device address already */
  ACCX_IF_PRESENT = 1 << 4, /* no_create, if_present, and a member attached only if its target is there */
  ACCX_FINALIZE = 1 << 5,
  ACCX_IMPLICIT = 1 << 6, /* an implicit action: sections that are present are joined for the region */
  ACCX_RESULT = 1 << 7,   /* a scalar that one thread touches: if absent, it may live in pinned memory */
  ACCX_FOREVER = 1 << 8,  /* declare: never unmapped */
  ACCX_DECLARED_SIZE = 1 << 9, /* its last declared extent may be a placeholder, as in `a(1)` */
  ACCX_MEMBER = 1 << 10,       /* it may be part of a record, so its copy keeps its alignment */
};

/* Data actions (§2.7). An absent or empty input is skipped, and one with no extent must be present. A strided section
 * maps all the bytes that it spans, so that strides are the same on both sides, but only its own elements are copied.
 * If several clauses of one directive name the same data, each clause's transfers are made. */
void accx_map(accx_region *region, const char *name, const accx_input *data, int action);
void accx_enter(accx_region *region, const char *name, const accx_input *data, int action);
void accx_exit(accx_region *region, const char *name, const accx_input *data, int action);
void accx_update(accx_region *region, const char *name, const accx_input *data, int action);

/* A pointer or descriptor in host memory, whose first word is an address. */
typedef struct accx_slot {
  void *address;
  size_t bytes;
} accx_slot;

/* Points the device copy of `slot`, if it has one, at the device copy of `target` (§2.6.8). accx_attach lasts for
 * the region, and accx_attach_dynamic until accx_detach. */
void accx_attach(accx_region *region, const char *name, accx_slot slot, const accx_input *target, int action);
void accx_attach_dynamic(accx_region *region, const char *name, accx_slot slot, const accx_input *target);
void accx_detach(accx_region *region, const char *name, accx_slot slot, int action);

/* Where a kernel finds a variable. `base` is the device address of the input's `base`, or null for an absent variable.
 * `begin` to `end` is the mapping or device allocation around it, or all of memory if that is not known. */
typedef struct accx_window {
  char *base, *begin, *end;
} accx_window;

enum {
  ACCX_WRITES = 1 << 0,   /* kernels may write through it */
  ACCX_RAW = 1 << 1,      /* deviceptr: an address that is not mapped is a device address */
  ACCX_OPTIONAL = 1 << 2, /* no_create, or a pointer that is never followed: an unmapped address is kept */
  ACCX_ENCLOSED = 1 << 3, /* an open data construct names a section of it: look among that construct's operands first */
  ACCX_EXPOSES = 1 << 4,  /* kernels may store its device address where the host can read it */
  ACCX_LEAKS = 1 << 5,    /* kernels may store that address where later kernels can read it */
};

/* `section` is the operand of this directive that names part of `variable`, or null. Without one, the mapping is
 * the one that overlaps the variable, or that was made through the same origin. A device address maps to itself. */
accx_window accx_locate(accx_region *region, const char *name, const accx_input *variable, const accx_input *section,
                        int flags);

/* A scalar that the launcher itself reads or writes: the device's copy if there is one, else the host's. Reading
 * waits for the region's queue only if a kernel may have changed the value. An absent scalar reads as zero. */
void accx_read_scalar(accx_region *region, const accx_input *scalar, void *value);
void accx_write_scalar(accx_region *region, const accx_input *scalar, const void *value);

/* Read the member `offset` bytes from the base of a struct's device copy, and for a pointer find what it points into.
 * Call them after every accx_locate. They return false if the struct is absent, if the region's kernels could write its
 * mapping, if reading it would hold up a queue, or if the pointer's target is not known. */
int accx_read_member(accx_region *region, accx_window holder, accx_int offset, void *value, size_t bytes);
int accx_locate_member(accx_region *region, accx_window holder, accx_int offset, int flags, accx_window *target);

/* Allocates device memory that lasts until the region's work is done. If `initial` is not null, its bytes are read
 * during the call and copied there. */
void *accx_scratch(accx_region *region, size_t bytes, const void *initial);

/* Waits for the region's work so far, and reads device memory. */
void accx_read_device(accx_region *region, void *value, const void *device, size_t bytes);

/* The queue's own scratch for reductions, reused by every launch. Its first ACCX_COUNTER_BYTES are zero between kernels. */
#define ACCX_COUNTER_BYTES 256
void *accx_reduction_scratch(accx_region *region, size_t bytes);

typedef struct accx_geometry {
  unsigned grid[3], block[3];
  size_t shared_bytes;
  int is_reversed; /* The last gang starts first. Such a launch has no `shared_bytes`. */
} accx_geometry;

typedef struct accx_limits {
  int multiprocessors, threads_per_multiprocessor;
  size_t shared_bytes_per_block, shared_bytes_per_multiprocessor;
} accx_limits;

const accx_limits *accx_device_limits(accx_region *region);

/* The bytes that could still be allocated. Asking is slow. */
size_t accx_free_memory(accx_region *region);

/* Starts a kernel on `stream` (runs it, on the cpu target). Returns null, or what went wrong. */
typedef const char *(*accx_starter)(const void *arguments, const accx_geometry *geometry, void *stream);

/* On the cuda target, a starter that is given this stream passes each kernel to accx_batch_kernel. `function` is a
 * CUfunction, and `sizes`, the bytes of each parameter, is in static storage. */
#define ACCX_BATCH ((void *)-1)
void accx_batch_kernel(void *function, const accx_geometry *geometry, size_t parameter_count, void *const *parameters,
                       const size_t *sizes);

/* Queues a kernel. `arguments` is plain data, and is copied if the start is deferred. */
void accx_launch(accx_region *region, const accx_site *kernel, const accx_geometry *geometry, accx_starter start,
                 const void *arguments, size_t argument_bytes);

/* init, shutdown and set (§2.14). `type` is an acc_device_t, or acc_device_none for the current one. */
void accx_init(accx_region *region, int type, int has_number, accx_int number);
void accx_shutdown(accx_region *region, int type, int has_number, accx_int number);
void accx_set_device(accx_region *region, int type, int has_number, accx_int number);
void accx_set_default_queue(accx_region *region, accx_int queue);

/* Registers a procedure that maps declared globals. It runs on each device before that device's first directive. */
void accx_on_device_start(void (*declare)(void));

/* Reports a fault that the launcher found, at the region's line, and exits. */
__attribute__((noreturn, format(printf, 2, 3))) void accx_fail(accx_region *region, const char *format, ...);

/* A file that was compiled with -gpu=zeroinit defines this, and all new device copies then start as zeros. */
__attribute__((weak)) extern const char accx_program_zeroes_memory;

/* A file for the multicore target defines this, and so does the link under -acc=host and -noacc. */
__attribute__((weak)) extern const char accx_program_has_no_device;

/* A file for the multicore target defines this if it exports a routine that only one thread may run at a time. */
__attribute__((weak)) extern const char accx_program_has_serial_routine;

/* The link defines this if the program may call cudaDeviceSynchronize or the like, which would miss a batch. */
__attribute__((weak)) extern const char accx_program_waits_through_cuda;

/* Each runtime library defines one of these, so that kernels built for the other target do not link. */
extern const char accx_runtime_for_cuda_target, accx_runtime_for_cpu_target;

/* Makes the transfers of a mapped item whatever its reference count: ACCX_IN now, and ACCX_OUT when the region ends. */
void accx_copy_always(accx_region *region, const char *name, const accx_input *data, int action);

/* The device copy of a `declare create` or `declare target` variable starts with its initial value, even if the host
 * has changed it by the time the device starts. So accx_save_initial_values runs the procedure that declares it before
 * `main`. In that run, accx_saves_initial_values saves the first `initialised` inputs and returns true, and the
 * launcher returns at once. */
void accx_save_initial_values(void (*declare)(void));
int accx_saves_initial_values(int count, int initialised);
void accx_restore_initial_value(accx_region *region, const char *name, const accx_input *variable);

#ifdef __cplusplus
}
#endif
#endif
