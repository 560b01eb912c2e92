/* The cuda target's devices and memory. Each device's primary context is used, as the CUDA runtime and libraries do. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "accx_services.h"
#include "backend/cuda/driver.h"
#include "core/copies.h"
#include "core/settings.h"

const char accx_runtime_for_cuda_target = 0;
ACCX_IDENTIFY_COPY("cuda")
const bool accx_backend_poisons = false;
const bool accx_backend_is_emulated = false;
const size_t accx_backend_max_tier_bytes = 1024 * ACCX_MIB;

_Thread_local int accx_cuda_bound;
_Atomic bool accx_cuda_is_exiting;

/* `left_current` is the context that the runtime last made current on this thread. `users_context` is the one that the
 * user's code had made current, saved between accx_backend_save and accx_backend_restore. */
static _Thread_local CUcontext left_current, users_context;
static _Thread_local int save_depth;

/* Never released: kernels and the user's own CUDA code live in them, also after acc_shutdown. */
static _Atomic CUcontext contexts[ACCX_MAX_DEVICES];

static CUdevice handle_of(int device) {
  CUdevice handle;
  ACCX_CUDA(cuDeviceGet, &handle, device);
  return handle;
}

static int attribute(CUdevice handle, int which) {
  int value;
  ACCX_CUDA(cuDeviceGetAttribute, &value, which, handle);
  return value;
}

void accx_backend_describe(int device, accx_properties *properties) {
  CUdevice handle = handle_of(device);
  *properties = (accx_properties){
      .vendor = "NVIDIA",
      .limits = {attribute(handle, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
                 attribute(handle, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR),
                 (size_t)attribute(handle, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK),
                 (size_t)attribute(handle, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR)},
  };
  ACCX_CUDA(cuDeviceGetName, properties->name, sizeof properties->name, handle);
  ACCX_CUDA(cuDeviceTotalMem, &properties->memory, handle);
  int version;
  ACCX_CUDA(cuDriverGetVersion, &version);
  snprintf(properties->driver, sizeof properties->driver, "CUDA %d.%d", version / 1000, version % 1000 / 10);
}

static CUcontext start_context(int device) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  size_t heap_bytes = accx_settings()->heap_bytes;
  CUcontext context;
  ACCX_CUDA(cuDevicePrimaryCtxRetain, &context, handle_of(device));
  ACCX_CUDA(cuCtxSetCurrent, context);
  pthread_mutex_lock(&lock); /* the heap's size cannot be set once another thread has used it */
  CUresult result =
      heap_bytes && !contexts[device] ? accx_cuda.cuCtxSetLimit(CU_LIMIT_MALLOC_HEAP_SIZE, heap_bytes) : 0;
  contexts[device] = context;
  pthread_mutex_unlock(&lock);
  accx_cuda_check(result, "setting ACCX_HEAP_SIZE");
  return context;
}

/* CUDA's default of 8 MiB is about 30 bytes for each thread that a large GPU runs at once. */
void accx_backend_reserve_heap(void) {
  static bool is_sized[ACCX_MAX_DEVICES];
  if (is_sized[accx_cuda_bound] || accx_settings()->heap_bytes) return;
  is_sized[accx_cuda_bound] = true;
  size_t limit, wanted = ACCX_MIN(accx_backend_free_memory() / 16, 2048 * ACCX_KIB * ACCX_KIB);
  ACCX_CUDA(cuCtxGetLimit, &limit, CU_LIMIT_MALLOC_HEAP_SIZE);
  /* This fails if a kernel has used the heap already, which then keeps its size. */
  if (limit < wanted) accx_cuda.cuCtxSetLimit(CU_LIMIT_MALLOC_HEAP_SIZE, wanted);
}

void accx_backend_bind(int device) {
  if (device != accx_cuda_bound && contexts[accx_cuda_bound]) {
    /* The device that this thread is leaving should work meanwhile. */
    ACCX_CUDA(cuCtxSetCurrent, contexts[accx_cuda_bound]);
    accx_backend_submit_batch();
  }
  CUcontext context = contexts[device], current;
  if (!context) context = start_context(device);
  /* The driver is asked each time, because the user's code may have called cudaSetDevice. */
  ACCX_CUDA(cuCtxGetCurrent, &current);
  if (current != context) ACCX_CUDA(cuCtxSetCurrent, context);
  accx_cuda_bound = device;
  if (!users_context) left_current = context;
}

/* Null unless the thread's context is one that the user's own code made current. */
static CUcontext find_users_context(void) {
  CUcontext current = NULL;
  accx_cuda.cuCtxGetCurrent(&current);
  return current == left_current ? NULL : current;
}

int accx_backend_user_device(void) {
  void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  if (!library) return -1;
  dlclose(library);
  int count = accx_backend_count();
  CUdevice current;
  if (!count || !find_users_context() || accx_cuda.cuCtxGetDevice(&current) != CUDA_SUCCESS) return -1;
  for (int device = 0; device < count; device++)
    if (handle_of(device) == current) return device;
  return -1;
}

void accx_backend_save(void) {
  if (save_depth++ == 0) users_context = find_users_context();
}

bool accx_backend_restore(void) {
  if (--save_depth > 0 || !users_context) return false;
  if (users_context != contexts[accx_cuda_bound]) ACCX_CUDA(cuCtxSetCurrent, users_context);
  users_context = NULL;
  return true;
}

void accx_cuda_synchronise(void) {
  accx_backend_submit_batch();
  accx_cuda_check(accx_cuda.cuCtxSynchronize(), "cuCtxSynchronize");
  accx_output_flush();
}

static pid_t launching_process;

/* It takes no device's lock, since other threads may still be at work. A forked child cannot use its parent's
 * contexts. */
static void finish_devices(void) {
  if (accx_has_failed() || getpid() != launching_process) return;
  accx_cuda_is_exiting = true;
  for (int device = 0; device < ACCX_MAX_DEVICES; device++) {
    if (!contexts[device] || accx_cuda.cuCtxSetCurrent(contexts[device]) != CUDA_SUCCESS) continue;
    accx_cuda_bound = device;
    accx_backend_submit_batch();
    /* Only a kernel's failure counts: the user may have ended the context with cudaDeviceReset. */
    CUresult result = accx_cuda.cuCtxSynchronize();
    if (accx_cuda_is_kernel_failure(result)) accx_cuda_fail(result, "cuCtxSynchronize");
  }
  accx_output_flush();
  accx_cuda_is_exiting = false;
}

static void register_exit_handler(void) {
  launching_process = getpid();
  atexit(finish_devices);
}

void accx_cuda_finish_at_exit(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, register_exit_handler);
}

size_t accx_backend_free_memory(void) {
  size_t free_bytes, total;
  ACCX_CUDA(cuMemGetInfo, &free_bytes, &total);
  return free_bytes;
}

void *accx_backend_allocate(size_t bytes) {
  CUdeviceptr memory;
  CUresult result = accx_cuda.cuMemAlloc(&memory, bytes);
  if (result == CUDA_ERROR_OUT_OF_MEMORY) return NULL;
  accx_cuda_check(result, "cuMemAlloc");
  return (void *)(uintptr_t)memory;
}

void accx_backend_free(void *memory, size_t bytes) {
  (void)bytes;
  accx_cuda_synchronise();
  ACCX_CUDA(cuMemFree, accx_cuda_address(memory));
}

/* With unified addressing, which every 64-bit system has, the device's address for it is the host's. */
void *accx_backend_allocate_pinned(size_t bytes) {
  void *memory;
  ACCX_CUDA(cuMemHostAlloc, &memory, bytes, CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP);
  return memory;
}

void *accx_backend_allocate_registered(size_t bytes, void **on_device) {
  void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  if (memory == MAP_FAILED)
    accx_fatal_as(acc_error_out_of_memory, "out of host memory: %s were needed", accx_bytes_phrase(bytes).text);
  /* After a fork, copy-on-write would give the host other pages than the device has. */
  madvise(memory, bytes, MADV_WIPEONFORK);

  /* Some systems cannot register memory. */
  if (accx_cuda.cuMemHostRegister(memory, bytes, CU_MEMHOSTREGISTER_DEVICEMAP) != CUDA_SUCCESS) {
    munmap(memory, bytes);
    *on_device = accx_backend_allocate_pinned(bytes);
    return memset(*on_device, 0, bytes);
  }
  CUdeviceptr address;
  ACCX_CUDA(cuMemHostGetDevicePointer, &address, memory, 0);
  *on_device = (void *)(uintptr_t)address;
  return memory;
}

/* A CU_MEMORYTYPE, or zero for ordinary host memory. Managed memory counts as the device's. */
static unsigned memory_type(const void *address) {
  unsigned type = 0, is_managed = 0;
  int attributes[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED};
  void *values[] = {&type, &is_managed};
  if (accx_cuda.cuPointerGetAttributes(2, attributes, values, accx_cuda_address(address)) != CUDA_SUCCESS) return 0;
  return is_managed ? CU_MEMORYTYPE_DEVICE : type;
}

bool accx_backend_is_foreign(const void *address) { return memory_type(address) == CU_MEMORYTYPE_DEVICE; }

bool accx_backend_is_pinned(const void *address) { return memory_type(address) != 0; }

void *accx_backend_native_device(void) {
  static _Thread_local CUdevice handle;
  handle = handle_of(accx_cuda_bound);
  return &handle;
}

void *accx_backend_native_context(void) { return contexts[accx_cuda_bound]; }
