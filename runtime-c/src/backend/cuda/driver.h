/* The part of the CUDA driver API that the runtime uses, declared here so that building needs no CUDA headers. */
#ifndef ACCX_CUDA_DRIVER_H
#define ACCX_CUDA_DRIVER_H
#include "backend/backend.h"

typedef int CUresult, CUdevice;
typedef unsigned long long CUdeviceptr;
typedef struct CUctx_st *CUcontext;
typedef struct CUstream_st *CUstream;
typedef struct CUevent_st *CUevent;
typedef struct CUfunc_st *CUfunction;
typedef struct CUgraph_st *CUgraph;
typedef struct CUgraphExec_st *CUgraphExec;
typedef struct CUgraphNode_st *CUgraphNode;

enum {
  CUDA_SUCCESS = 0,
  CUDA_ERROR_INVALID_VALUE = 1,
  CUDA_ERROR_OUT_OF_MEMORY = 2,
  CUDA_ERROR_NO_DEVICE = 100,
  CUDA_ERROR_NOT_READY = 600,
  CUDA_ERROR_ILLEGAL_ADDRESS = 700,
  CUDA_ERROR_CONTEXT_IS_DESTROYED = 709,
  CUDA_ERROR_LAUNCH_FAILED = 719,

  CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK = 8,
  CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT = 16,
  CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR = 39,
  CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR = 81,

  CU_POINTER_ATTRIBUTE_MEMORY_TYPE = 2,
  CU_POINTER_ATTRIBUTE_IS_MANAGED = 8,
  CU_MEMORYTYPE_HOST = 1,
  CU_MEMORYTYPE_DEVICE = 2,

  CU_LIMIT_STACK_SIZE = 0,
  CU_LIMIT_MALLOC_HEAP_SIZE = 2,
  CU_STREAM_DEFAULT = 0,
  CU_EVENT_DEFAULT = 0,
  CU_EVENT_DISABLE_TIMING = 2,
  CU_MEMHOSTALLOC_PORTABLE = 1,
  CU_MEMHOSTALLOC_DEVICEMAP = 2,
  CU_MEMHOSTREGISTER_DEVICEMAP = 2,
};

/* One side of a CUDA_MEMCPY3D, which spells these fields out twice. */
typedef struct {
  size_t x, y, z, level;
  int memory_type;
  void *host;
  CUdeviceptr device;
  void *array, *reserved;
  size_t pitch, height;
} accx_cuda_side;

typedef struct {
  accx_cuda_side from, to;
  size_t width, height, depth;
} accx_cuda_copy_3d;

/* A CUDA_KERNEL_NODE_PARAMS_v1. */
typedef struct {
  CUfunction function;
  unsigned grid[3], block[3], shared_bytes;
  void **parameters, **extra;
} accx_cuda_kernel;

/* Each function's name, the suffix of its symbol, and its parameters. All return a CUresult. */
#define ACCX_CUDA_FUNCTIONS(F)                                                                                      \
  F(cuInit, "", unsigned)                                                                                           \
  F(cuDriverGetVersion, "", int *)                                                                                  \
  F(cuGetErrorString, "", CUresult, const char **)                                                                  \
  F(cuDeviceGetCount, "", int *)                                                                                    \
  F(cuDeviceGet, "", CUdevice *, int)                                                                               \
  F(cuDeviceGetName, "", char *, int, CUdevice)                                                                     \
  F(cuDeviceGetAttribute, "", int *, int, CUdevice)                                                                 \
  F(cuDeviceTotalMem, "_v2", size_t *, CUdevice)                                                                    \
  F(cuDevicePrimaryCtxRetain, "", CUcontext *, CUdevice)                                                            \
  F(cuCtxGetCurrent, "", CUcontext *)                                                                               \
  F(cuCtxSetCurrent, "", CUcontext)                                                                                 \
  F(cuCtxGetDevice, "", CUdevice *)                                                                                 \
  F(cuCtxGetLimit, "", size_t *, int)                                                                               \
  F(cuCtxSetLimit, "", int, size_t)                                                                                 \
  F(cuCtxSynchronize, "", void)                                                                                     \
  F(cuMemGetInfo, "_v2", size_t *, size_t *)                                                                        \
  F(cuMemAlloc, "_v2", CUdeviceptr *, size_t)                                                                       \
  F(cuMemFree, "_v2", CUdeviceptr)                                                                                  \
  F(cuMemHostAlloc, "", void **, size_t, unsigned)                                                                  \
  F(cuMemHostRegister, "_v2", void *, size_t, unsigned)                                                             \
  F(cuMemHostGetDevicePointer, "_v2", CUdeviceptr *, void *, unsigned)                                              \
  F(cuMemFreeHost, "", void *)                                                                                      \
  F(cuPointerGetAttributes, "", unsigned, int *, void **, CUdeviceptr)                                              \
  F(cuMemcpyAsync, "", CUdeviceptr, CUdeviceptr, size_t, CUstream)                                                  \
  F(cuMemcpyHtoDAsync, "_v2", CUdeviceptr, const void *, size_t, CUstream)                                          \
  F(cuMemcpyDtoHAsync, "_v2", void *, CUdeviceptr, size_t, CUstream)                                                \
  F(cuMemcpy3DAsync, "_v2", const accx_cuda_copy_3d *, CUstream)                                                    \
  F(cuMemsetD8Async, "", CUdeviceptr, unsigned char, size_t, CUstream)                                              \
  F(cuStreamCreate, "", CUstream *, unsigned)                                                                       \
  F(cuStreamDestroy, "_v2", CUstream)                                                                               \
  F(cuStreamQuery, "", CUstream)                                                                                    \
  F(cuStreamSynchronize, "", CUstream)                                                                              \
  F(cuStreamWaitEvent, "", CUstream, CUevent, unsigned)                                                             \
  F(cuLaunchHostFunc, "", CUstream, void (*)(void *), void *)                                                       \
  F(cuEventCreate, "", CUevent *, unsigned)                                                                         \
  F(cuEventDestroy, "_v2", CUevent)                                                                                 \
  F(cuEventRecord, "", CUevent, CUstream)                                                                           \
  F(cuEventQuery, "", CUevent)                                                                                      \
  F(cuEventSynchronize, "", CUevent)                                                                                \
  F(cuEventElapsedTime, "", float *, CUevent, CUevent)                                                              \
  F(cuLaunchKernel, "", CUfunction, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, CUstream, \
    void **, void **)                                                                                               \
  F(cuGraphCreate, "", CUgraph *, unsigned)                                                                         \
  F(cuGraphDestroy, "", CUgraph)                                                                                    \
  F(cuGraphAddKernelNode, "", CUgraphNode *, CUgraph, const CUgraphNode *, size_t, const accx_cuda_kernel *)        \
  F(cuGraphInstantiateWithFlags, "", CUgraphExec *, CUgraph, unsigned long long)                                    \
  F(cuGraphExecKernelNodeSetParams, "", CUgraphExec, CUgraphNode, const accx_cuda_kernel *)                         \
  F(cuGraphExecDestroy, "", CUgraphExec)                                                                            \
  F(cuGraphLaunch, "", CUgraphExec, CUstream)

typedef struct {
#define ACCX_DECLARE(name, suffix, ...) CUresult (*name)(__VA_ARGS__);
  ACCX_CUDA_FUNCTIONS(ACCX_DECLARE)
#undef ACCX_DECLARE
} accx_cuda_functions;

/* Filled by the first accx_backend_count. */
extern accx_cuda_functions accx_cuda;

/* Calls a driver function, whose failure is fatal. */
#define ACCX_CUDA(name, ...) accx_cuda_check(accx_cuda.name(__VA_ARGS__), #name)

static inline bool accx_cuda_is_kernel_failure(CUresult result) {
  return result >= CUDA_ERROR_ILLEGAL_ADDRESS && result <= CUDA_ERROR_LAUNCH_FAILED &&
         result != CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

_Noreturn void accx_cuda_fail(CUresult result, const char *function);

static inline void accx_cuda_check(CUresult result, const char *function) {
  if (result != CUDA_SUCCESS) accx_cuda_fail(result, function);
}

/* A kernel's fault shows in some later call, so errors name the kernel that was started last. */
extern const accx_site *_Atomic accx_cuda_last_kernel;

/* The first few kernels that this thread has started on the synchronous stream since it last waited for that. */
typedef struct {
  const accx_site *sites[8];
  int count;
} accx_cuda_kernels;
extern _Thread_local accx_cuda_kernels accx_cuda_unawaited;

/* Records a kernel in both of those. */
void accx_cuda_note_launch(const accx_site *kernel, CUstream stream);

/* The device that this thread bound last. */
extern _Thread_local int accx_cuda_bound;

static inline CUdeviceptr accx_cuda_address(const void *address) { return (uintptr_t)address; }

/* Waits for all of the bound device's work, and prints its output. */
void accx_cuda_synchronise(void);

/* Registers an exit handler that waits for every device's work. */
void accx_cuda_finish_at_exit(void);

/* Set once the program is exiting, when the variables that queued downloads would write may be gone. */
extern _Atomic bool accx_cuda_is_exiting;

struct accx_stream {
  CUstream native; /* use it through accx_cuda_stream */
  bool owns_native;
  CUevent tail;     /* recorded when another stream joins this one */
  char *bounces[2]; /* pinned, small and large; only this stream's work touches them */
};

#endif
