/* The cuda target's devices and memory. Each device's primary context is used, as the CUDA runtime and libraries do. */
#include <pthread.h>
#include <stdatomic.h>

#include "cuda/driver.h"
#include "settings.h"

const char accx_runtime_for_cuda_target = 0;
const bool accx_backend_poisons = false;

_Thread_local int accx_cuda_bound;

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

void accx_backend_bind(int device) {
  CUcontext context = contexts[device], current;
  if (!context) context = start_context(device);
  /* The driver is asked each time, because the user's code may have called cudaSetDevice. */
  ACCX_CUDA(cuCtxGetCurrent, &current);
  if (current != context) ACCX_CUDA(cuCtxSetCurrent, context);
  accx_cuda_bound = device;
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
  accx_cuda_check(accx_cuda.cuCtxSynchronize(), "cuCtxSynchronize");
  ACCX_CUDA(cuMemFree, accx_cuda_address(memory));
}

/* With unified addressing, which every 64-bit system has, the device's address for it is the host's. */
void *accx_backend_allocate_pinned(size_t bytes) {
  void *memory;
  ACCX_CUDA(cuMemHostAlloc, &memory, bytes, CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP);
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

bool accx_cuda_is_pinned(const void *address) { return memory_type(address) != 0; }

void *accx_backend_native_device(void) {
  static _Thread_local CUdevice handle;
  handle = handle_of(accx_cuda_bound);
  return &handle;
}

void *accx_backend_native_context(void) { return contexts[accx_cuda_bound]; }
