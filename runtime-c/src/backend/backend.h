/* The interface that each target implements: devices, their memory, and streams of ordered work.
 *
 * An error is fatal unless a function says otherwise. Callers hold the device's lock and have bound the device, except
 * that accx_stream_wait may run without the lock.
 */
#ifndef ACCX_BACKEND_H
#define ACCX_BACKEND_H
#include "core/error.h"

typedef struct accx_stream accx_stream;
typedef struct accx_timer accx_timer;

typedef struct {
  char name[256], vendor[32], driver[32];
  size_t memory;
  accx_limits limits;
} accx_properties;

/* A strided copy: `planes` times `rows` runs of `width` bytes, with the same layout on host and device. `plane_pitch`
 * is a multiple of `pitch`. */
typedef struct accx_copy {
  char *host, *device;
  size_t width, rows, pitch, planes, plane_pitch;
} accx_copy;

static inline accx_copy accx_plain_copy(const void *host, const void *device, size_t bytes) {
  return (accx_copy){(char *)host, (char *)device, bytes, 1, bytes, 1, bytes};
}

static inline size_t accx_copy_bytes(const accx_copy *copy) { return copy->width * copy->rows * copy->planes; }

static inline size_t accx_copy_span(const accx_copy *copy) {
  return (copy->planes - 1) * copy->plane_pitch + (copy->rows - 1) * copy->pitch + copy->width;
}

/* Visits the offset of each run. */
#define ACCX_EACH_RUN(offset, copy)                          \
  for (size_t plane_ = 0; plane_ < (copy)->planes; plane_++) \
    for (size_t row_ = 0, offset = plane_ * (copy)->plane_pitch; row_ < (copy)->rows; row_++, offset += (copy)->pitch)

/* Zero if there is no usable driver; accx_backend_explain_absence then reports why, as an error. */
int accx_backend_count(void);
_Noreturn void accx_backend_explain_absence(void);

/* Unlike the functions below, this needs no bound device. */
void accx_backend_describe(int device, accx_properties *properties);

/* Makes `device` the one that this thread's later calls act on, starting it if need be. */
void accx_backend_bind(int device);

/* The device that the user's own CUDA code has made current on this thread, or -1. It starts nothing. */
int accx_backend_user_device(void);

/* Call these around each use of a device. Pairs may nest. If the user's own CUDA code had chosen the thread's device,
 * the outermost accx_backend_restore makes it current again and returns true. */
void accx_backend_save(void);
bool accx_backend_restore(void);

size_t accx_backend_free_memory(void);

/* Sizes the heap for a kernel that calls `malloc`, unless ACCX_HEAP_SIZE has. */
void accx_backend_reserve_heap(void);

/* Reserves a stack for recursion in each device thread, beyond the kernel's own frame. Returns its usable size. */
size_t accx_backend_reserve_stack(size_t frame_bytes);

/* Frees the memory of those stacks. Returns false if there was none. */
bool accx_backend_release_stack(void);

/* The size of that stack if ACCX_STACK_SIZE is not set and the device has the memory. */
#define ACCX_DEFAULT_STACK_BYTES (64 * ACCX_KIB)

/* The size limit for one tier of the arena (device/arena.h). */
extern const size_t accx_backend_max_tier_bytes;

/* Whether kernels run on the host's threads. */
extern const bool accx_backend_is_emulated;

/* Null if memory is short. Freeing first waits for all of the device's work. */
void *accx_backend_allocate(size_t bytes);
void accx_backend_free(void *memory, size_t bytes);

/* Whether fresh device memory is filled with ACCX_POISON, which is a NaN in every floating type. If so, the host can
 * reach device memory. */
extern const bool accx_backend_poisons;
#define ACCX_POISON 0xff

/* Host memory that kernels reach at the same address. It is never freed. */
void *accx_backend_allocate_pinned(size_t bytes);

/* Zeroed host memory, registered with the bound device, which reaches it at `*on_device`. Unlike pinned memory from the
 * driver, it survives the user's cudaDeviceReset. */
void *accx_backend_allocate_registered(size_t bytes, void **on_device);

/* Whether the device can read `address` directly. An upload from such memory reads it when the stream runs the upload,
 * not during the call. */
bool accx_backend_is_pinned(const void *address);

/* Whether `address` is device memory from some other allocator, such as cudaMalloc. */
bool accx_backend_is_foreign(const void *address);

/* The CUDA handles of the bound device, or null. */
void *accx_backend_native_device(void);
void *accx_backend_native_context(void);

/* A synchronous stream is that of the directives without `async`. */
accx_stream *accx_stream_create(bool is_synchronous);
void accx_stream_destroy(accx_stream *stream);
void *accx_stream_native(accx_stream *stream);
void accx_stream_adopt(accx_stream *stream, void *native);

/* Reads the host's bytes before it returns. If `in_order` is set or the memory is pinned, it reads them only when the
 * stream reaches the upload. */
void accx_stream_upload(accx_stream *stream, const accx_copy *copy, bool in_order);

/* Who waits for a download. */
typedef enum {
  ACCX_AWAITED_NEXT,     /* the caller, at once, so blocking costs nothing */
  ACCX_AWAITED_LATER,    /* only the runtime */
  ACCX_AWAITED_BY_ANYONE /* perhaps the program, through CUDA */
} accx_awaited;

void accx_stream_download(accx_stream *stream, const accx_copy *copy, accx_awaited awaited);

/* Between device addresses, which may be on different devices. */
void accx_stream_move(accx_stream *stream, void *to, const void *from, size_t bytes);
void accx_stream_fill(accx_stream *stream, void *device, int byte, size_t bytes);

/* If nothing waits for the kernel, it is waited for when the program exits, and its failure is the program's.
 * With `may_batch`, the device may not get it until the next use of any of its streams, or accx_backend_submit_batch. */
void accx_stream_launch(accx_stream *stream, const accx_site *kernel, const accx_geometry *geometry, accx_starter start,
                        const void *arguments, size_t argument_bytes, bool may_batch);
void accx_backend_submit_batch(void);

/* Makes later work on `stream` wait for the work that is on `other` now. */
void accx_stream_join(accx_stream *stream, accx_stream *other);
void accx_stream_wait(accx_stream *stream);
bool accx_stream_is_idle(accx_stream *stream);

/* Runs any work that the stream has deferred. A program that polls with acc_async_test would otherwise spin for ever.
 */
void accx_stream_flush(accx_stream *stream);

/* Times the work queued between start and stop, on the device's clock. */
accx_timer *accx_timer_start(accx_stream *stream);
void accx_timer_stop(accx_timer *timer, accx_stream *stream, bool is_kernel);

/* If the timed work is done, or if `waits` is set, frees the timer, stores seconds on accx_now's clock and returns
 * true. It needs no lock. Work that failed or never ran has a duration of zero. */
bool accx_timer_read(accx_timer *timer, bool waits, double *begin, double *duration);

#endif
