/* A stand-in for libcuda.so.1 with two devices, so that the cuda back end is tested without a GPU.
 *
 * Work runs as late as the driver's documentation allows, and misuse aborts: a call with no context, a stream or event
 * of another context, or a device address outside an allocation. A call that would hold up the host is counted as
 * "block". MOCK_CUDA_FAULT=init fails cuInit, and =kernel makes the first kernel fault.
 */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "backend/cuda/driver.h"

enum { DEVICES = 2, MOST_THREADS_PER_BLOCK = 1024, MOST_FUNCTIONS = 64 };
#define DEVICE_BYTES ((size_t)256 << 20)

#define REQUIRE(condition) \
  ((condition) ? (void)0 : (fprintf(stderr, "mock driver: %s needs %s\n", __func__, #condition), abort()))

/* A place in a stream's work. */
typedef struct {
  CUstream stream;
  long position;
} mark;

typedef struct task {
  struct task *next;
  mark after;
  void (*run)(const void *payload);
  _Alignas(16) char payload[];
} task;

struct CUstream_st {
  CUcontext context;
  task *first, *last;
  long queued, finished;
  CUstream next;
};

struct CUctx_st {
  struct CUstream_st legacy; /* and, after it, every stream of the context */
  size_t used, stack_bytes;
};

struct CUevent_st {
  CUcontext context;
  mark recorded;
  bool is_timed;
};

typedef struct allocation {
  char *memory;
  size_t bytes;
  CUcontext context; /* null for pinned host memory */
  struct allocation *next;
} allocation;

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static struct CUctx_st contexts[DEVICES];
static _Thread_local CUcontext current;
static _Thread_local bool is_in_stream;
static allocation *allocations;
static CUresult sticky_error;
static struct {
  const char *function;
  long count;
} calls[MOST_FUNCTIONS];

static long *counter(const char *function) {
  int i = 0;
  while (calls[i].function && strcmp(calls[i].function, function)) i++;
  if (!calls[i].function) calls[i].function = strdup(function);
  return &calls[i].count;
}

static int enter(const char *function) {
  REQUIRE(!is_in_stream);
  pthread_mutex_lock(&lock);
  ++*counter(function), ++*counter("");
  return 0;
}

static void leave(int *unused) {
  (void)unused;
  pthread_mutex_unlock(&lock);
}

#define CALL __attribute__((cleanup(leave))) int call = enter(__func__)
#define CALL_IN_CONTEXT \
  CALL;                 \
  REQUIRE(current)

long mock_calls(const char *function) {
  pthread_mutex_lock(&lock);
  long count = *counter(function ? function : "");
  pthread_mutex_unlock(&lock);
  return count;
}

static bool fault_is(const char *kind) { return getenv("MOCK_CUDA_FAULT") && !strcmp(getenv("MOCK_CUDA_FAULT"), kind); }

static CUstream resolve(CUstream stream) {
  REQUIRE(!stream || stream->context == current);
  return stream ? stream : &current->legacy;
}

static mark tail_of(CUstream stream) { return (mark){stream, stream->queued}; }
static bool is_reached(mark place) { return !place.stream || place.stream->finished >= place.position; }

static void reach(mark place) {
  while (!is_reached(place)) {
    task *work = place.stream->first;
    reach(work->after);
    place.stream->first = work->next;
    is_in_stream = true;
    if (work->run) work->run(work->payload);
    is_in_stream = false;
    place.stream->finished++;
    free(work);
  }
}

static CUresult block_until(mark place) {
  if (!is_reached(place)) ++*counter("block");
  reach(place);
  return sticky_error;
}

static void *append(CUstream stream, mark after, void (*run)(const void *), size_t payload_bytes) {
  task *work = calloc(1, sizeof *work + payload_bytes);
  work->after = after, work->run = run;
  *(stream->first ? &stream->last->next : &stream->first) = work;
  stream->last = work;
  stream->queued++;
  return work->payload;
}

/* The legacy stream and the others wait for one another. */
static void *submit(CUstream stream, void (*run)(const void *), size_t payload_bytes) {
  CUstream legacy = &current->legacy;
  for (CUstream other = legacy; other; other = other->next)
    if ((stream == legacy) != (other == legacy) && other->first) append(stream, tail_of(other), NULL, 0);
  return append(stream, (mark){0}, run, payload_bytes);
}

static const allocation *allocation_of(const void *address, size_t bytes) {
  for (const allocation *each = allocations; each; each = each->next)
    if ((char *)address >= each->memory && (char *)address + bytes <= each->memory + each->bytes) return each;
  return NULL;
}

static void *allocate(size_t bytes, CUcontext context) {
  allocation *made = malloc(sizeof *made);
  *made = (allocation){memset(malloc(bytes), 0xff, bytes), bytes, context, allocations};
  allocations = made;
  return made->memory;
}

static CUresult release(void *memory) {
  allocation **link = &allocations;
  while (*link && (*link)->memory != memory) link = &(*link)->next;
  allocation *found = *link;
  REQUIRE(found);
  if (found->context) found->context->used -= found->bytes;
  *link = found->next;
  free(memory);
  free(found);
  return CUDA_SUCCESS;
}

CUresult cuInit(unsigned flags) { return flags || fault_is("init") ? CUDA_ERROR_NO_DEVICE : CUDA_SUCCESS; }
CUresult cuDriverGetVersion(int *version) { return *version = 13000, CUDA_SUCCESS; }
CUresult cuDeviceGetCount(int *count) { return *count = DEVICES, CUDA_SUCCESS; }
CUresult cuDeviceGet(CUdevice *device, int number) { return *device = number, number >= DEVICES; }
CUresult cuDeviceGetAttribute(int *value, int which, CUdevice device) { return *value = which, device >= DEVICES; }
CUresult cuDeviceTotalMem_v2(size_t *bytes, CUdevice device) { return *bytes = DEVICE_BYTES, device >= DEVICES; }
CUresult cuCtxGetDevice(CUdevice *device) { return current ? *device = (int)(current - contexts), CUDA_SUCCESS : 1; }

CUresult cuCtxGetLimit(size_t *bytes, int which) {
  CALL_IN_CONTEXT;
  REQUIRE(which == CU_LIMIT_STACK_SIZE);
  *bytes = current->stack_bytes ? current->stack_bytes : 1024;
  return CUDA_SUCCESS;
}

CUresult cuCtxSetLimit(int which, size_t bytes) {
  CALL_IN_CONTEXT;
  REQUIRE(bytes && (which == CU_LIMIT_MALLOC_HEAP_SIZE || which == CU_LIMIT_STACK_SIZE));
  if (which == CU_LIMIT_STACK_SIZE) current->stack_bytes = bytes;
  return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult result, const char **text) {
  *text = result == CUDA_ERROR_NO_DEVICE ? "no CUDA-capable device is detected" : "an illegal memory access";
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int length, CUdevice device) {
  snprintf(name, (size_t)length, "mock %d", device);
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
  CALL;
  *context = contexts[device].legacy.context = &contexts[device];
  return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *context) { return *context = current, CUDA_SUCCESS; }

CUresult cuCtxSetCurrent(CUcontext context) {
  CALL;
  current = context;
  return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize(void) {
  CALL_IN_CONTEXT;
  for (CUstream stream = &current->legacy; stream; stream = stream->next) block_until(tail_of(stream));
  return sticky_error;
}

CUresult cuMemGetInfo_v2(size_t *free_bytes, size_t *total) {
  CALL_IN_CONTEXT;
  *total = DEVICE_BYTES, *free_bytes = DEVICE_BYTES - current->used;
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc_v2(CUdeviceptr *memory, size_t bytes) {
  CALL_IN_CONTEXT;
  REQUIRE(bytes);
  if (bytes > DEVICE_BYTES - current->used) return CUDA_ERROR_OUT_OF_MEMORY;
  current->used += bytes;
  *memory = (uintptr_t)allocate(bytes, current);
  return CUDA_SUCCESS;
}

CUresult cuMemHostAlloc(void **memory, size_t bytes, unsigned flags) {
  CALL_IN_CONTEXT;
  REQUIRE(flags & CU_MEMHOSTALLOC_DEVICEMAP);
  *memory = allocate(bytes, NULL);
  return CUDA_SUCCESS;
}

CUresult cuMemHostRegister_v2(void *memory, size_t bytes, unsigned flags) {
  CALL_IN_CONTEXT;
  REQUIRE(memory && bytes && flags & CU_MEMHOSTREGISTER_DEVICEMAP);
  return CUDA_SUCCESS;
}

CUresult cuMemHostGetDevicePointer_v2(CUdeviceptr *address, void *memory, unsigned flags) {
  CALL_IN_CONTEXT;
  *address = (uintptr_t)memory;
  return flags != 0;
}

CUresult cuMemFree_v2(CUdeviceptr memory) {
  CALL_IN_CONTEXT;
  return release((void *)memory);
}

CUresult cuMemFreeHost(void *memory) {
  CALL_IN_CONTEXT;
  return release(memory);
}

CUresult cuPointerGetAttributes(unsigned count, int *attributes, void **values, CUdeviceptr address) {
  CALL;
  const allocation *found = allocation_of((void *)address, 1);
  unsigned type = !found ? 0 : found->context ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST;
  for (unsigned i = 0; i < count; i++)
    *(unsigned *)values[i] = attributes[i] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE ? type : 0;
  return CUDA_SUCCESS;
}

static char *row_of(const accx_cuda_side *side, size_t row, size_t plane) {
  char *base = side->memory_type == CU_MEMORYTYPE_HOST ? side->host : (char *)side->device;
  return base + (plane * side->height + row) * side->pitch;
}

static void run_copy(const void *payload) {
  const accx_cuda_copy_3d *copy = payload;
  for (size_t plane = 0; plane < copy->depth; plane++)
    for (size_t row = 0; row < copy->height; row++)
      memcpy(row_of(&copy->to, row, plane), row_of(&copy->from, row, plane), copy->width);
}

static bool is_pageable(const accx_cuda_copy_3d *copy, const accx_cuda_side *side) {
  REQUIRE(side->pitch >= copy->width && side->height >= copy->height);
  char *first = row_of(side, 0, 0), *last = row_of(side, copy->height - 1, copy->depth - 1);
  const allocation *found = allocation_of(first, (size_t)(last - first) + copy->width);
  REQUIRE(found || side->memory_type == CU_MEMORYTYPE_HOST);
  return !found;
}

/* Pageable memory is read at once, and a copy into it blocks. */
static CUresult queue_copy(accx_cuda_copy_3d copy, CUstream stream) {
  REQUIRE(copy.width && copy.height && copy.depth);
  size_t staged_bytes = is_pageable(&copy, &copy.from) ? copy.width * copy.height * copy.depth : 0;
  accx_cuda_copy_3d *queued = submit(resolve(stream), run_copy, sizeof copy + staged_bytes);
  *queued = copy;
  if (staged_bytes) {
    queued->from = copy.to = (accx_cuda_side){
        .memory_type = CU_MEMORYTYPE_HOST, .host = queued + 1, .pitch = copy.width, .height = copy.height};
    run_copy(&copy);
  }
  return is_pageable(queued, &queued->to) ? block_until(tail_of(resolve(stream))) : sticky_error;
}

static CUresult queue_run(int to_type, const void *to, int from_type, const void *from, size_t bytes, CUstream stream) {
  accx_cuda_side source = {.memory_type = from_type, .host = (void *)from, .device = (uintptr_t)from};
  accx_cuda_side target = {.memory_type = to_type, .host = (void *)to, .device = (uintptr_t)to};
  source.pitch = target.pitch = bytes, source.height = target.height = 1;
  return queue_copy((accx_cuda_copy_3d){source, target, bytes, 1, 1}, stream);
}

CUresult cuMemcpy3DAsync_v2(const accx_cuda_copy_3d *copy, CUstream stream) {
  CALL_IN_CONTEXT;
  return queue_copy(*copy, stream);
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  CALL_IN_CONTEXT;
  return queue_run(CU_MEMORYTYPE_DEVICE, (void *)to, CU_MEMORYTYPE_DEVICE, (void *)from, bytes, stream);
}

CUresult cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void *from, size_t bytes, CUstream stream) {
  CALL_IN_CONTEXT;
  return queue_run(CU_MEMORYTYPE_DEVICE, (void *)to, CU_MEMORYTYPE_HOST, from, bytes, stream);
}

CUresult cuMemcpyDtoHAsync_v2(void *to, CUdeviceptr from, size_t bytes, CUstream stream) {
  CALL_IN_CONTEXT;
  return queue_run(CU_MEMORYTYPE_HOST, to, CU_MEMORYTYPE_DEVICE, (void *)from, bytes, stream);
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char byte, size_t bytes, CUstream stream) {
  CALL_IN_CONTEXT;
  void *pattern = memset(malloc(bytes), byte, bytes);
  CUresult result = queue_run(CU_MEMORYTYPE_DEVICE, (void *)to, CU_MEMORYTYPE_HOST, pattern, bytes, stream);
  free(pattern);
  return result;
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
  CALL_IN_CONTEXT;
  REQUIRE(flags == CU_STREAM_DEFAULT);
  *stream = calloc(1, sizeof **stream);
  **stream = (struct CUstream_st){.context = current, .next = current->legacy.next};
  current->legacy.next = *stream;
  return CUDA_SUCCESS;
}

/* Marks may still name it, so it stays in its list, but no context will accept it. */
CUresult cuStreamDestroy_v2(CUstream stream) {
  CALL_IN_CONTEXT;
  REQUIRE(stream);
  resolve(stream)->context = NULL;
  return CUDA_SUCCESS;
}

/* Time passes while a program polls, so the work is done by the hundredth query. */
static CUresult query(mark place, long queries) {
  if (queries % 100 == 0) reach(place);
  return is_reached(place) ? sticky_error : CUDA_ERROR_NOT_READY;
}

CUresult cuStreamQuery(CUstream stream) {
  CALL_IN_CONTEXT;
  return query(tail_of(resolve(stream)), *counter(__func__));
}

CUresult cuStreamSynchronize(CUstream stream) {
  CALL_IN_CONTEXT;
  return block_until(tail_of(resolve(stream)));
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  CALL_IN_CONTEXT;
  append(resolve(stream), event->recorded, NULL, 0);
  return flags != 0;
}

typedef struct {
  void (*function)(void *);
  void *context;
} host_call;

static void run_host_call(const void *payload) { ((host_call *)payload)->function(((host_call *)payload)->context); }

CUresult cuLaunchHostFunc(CUstream stream, void (*function)(void *), void *context) {
  CALL_IN_CONTEXT;
  *(host_call *)submit(resolve(stream), run_host_call, sizeof(host_call)) = (host_call){function, context};
  return sticky_error;
}

static void run_fault(const void *payload) {
  (void)payload;
  sticky_error = CUDA_ERROR_ILLEGAL_ADDRESS;
}

const char *mock_launch(CUstream stream, unsigned threads, void (*kernel)(const void *), const void *arguments,
                        size_t bytes) {
  CALL_IN_CONTEXT;
  if (threads > MOST_THREADS_PER_BLOCK) return "invalid configuration argument";
  memcpy(submit(resolve(stream), fault_is("kernel") ? run_fault : kernel, bytes), arguments, bytes);
  return NULL;
}

/* A kernel with one parameter. */
struct CUfunc_st {
  void (*run)(const void *);
  size_t bytes;
};

CUresult cuLaunchKernel(CUfunction kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream stream, void **parameters,
                        void **extra) {
  CALL_IN_CONTEXT;
  REQUIRE(grid_x && grid_y && grid_z && !shared_bytes && !extra);
  const char *problem = mock_launch(stream, block_x * block_y * block_z, kernel->run, *parameters, kernel->bytes);
  return problem ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

/* A graph is a chain of kernels. Its executable is a copy, and a node is a position in either, from 1. */
struct CUgraph_st {
  CUcontext context;
  uintptr_t count;
  struct {
    CUfunction kernel;
    unsigned threads;
    _Alignas(16) char argument[64];
  } nodes[64];
};

static CUresult set_node(CUgraph graph, CUgraphNode node, const accx_cuda_kernel *given) {
  uintptr_t at = (uintptr_t)node - 1;
  REQUIRE(graph->context == current && at < graph->count && given->function->bytes <= sizeof graph->nodes->argument);
  if (given->block[0] > MOST_THREADS_PER_BLOCK) return CUDA_ERROR_INVALID_VALUE;
  graph->nodes[at].kernel = given->function;
  graph->nodes[at].threads = given->block[0];
  memcpy(graph->nodes[at].argument, *given->parameters, given->function->bytes);
  return CUDA_SUCCESS;
}

CUresult cuGraphCreate(CUgraph *graph, unsigned flags) {
  CALL_IN_CONTEXT;
  *graph = calloc(1, sizeof **graph);
  (*graph)->context = current;
  return flags != 0;
}

CUresult cuGraphAddKernelNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count,
                              const accx_cuda_kernel *given) {
  CALL_IN_CONTEXT;
  REQUIRE(graph->count ? count == 1 && (uintptr_t)*after == graph->count : count == 0);
  return set_node(graph, *node = (CUgraphNode)++graph->count, given);
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *executable, CUgraph graph, unsigned long long flags) {
  CALL_IN_CONTEXT;
  *executable = memcpy(malloc(sizeof *graph), graph, sizeof *graph);
  return flags != 0;
}

CUresult cuGraphExecKernelNodeSetParams(CUgraphExec executable, CUgraphNode node, const accx_cuda_kernel *given) {
  CALL_IN_CONTEXT;
  return set_node((CUgraph)executable, node, given);
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
  CALL_IN_CONTEXT;
  CUgraph graph = (CUgraph)executable;
  REQUIRE(graph->context == current);
  for (uintptr_t i = 0; i < graph->count; i++) {
    CUfunction kernel = graph->nodes[i].kernel;
    mock_launch(stream, graph->nodes[i].threads, kernel->run, graph->nodes[i].argument, kernel->bytes);
  }
  return CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph graph) { return free(graph), CUDA_SUCCESS; }
CUresult cuGraphExecDestroy(CUgraphExec executable) { return free(executable), CUDA_SUCCESS; }

CUresult cuEventCreate(CUevent *event, unsigned flags) {
  CALL_IN_CONTEXT;
  *event = calloc(1, sizeof **event);
  (*event)->context = current;
  (*event)->is_timed = !(flags & CU_EVENT_DISABLE_TIMING);
  return CUDA_SUCCESS;
}

CUresult cuEventDestroy_v2(CUevent event) { return free(event), CUDA_SUCCESS; }

CUresult cuEventRecord(CUevent event, CUstream stream) {
  CALL_IN_CONTEXT;
  REQUIRE(event->context == current);
  submit(resolve(stream), NULL, 0);
  event->recorded = tail_of(resolve(stream));
  return sticky_error;
}

CUresult cuEventQuery(CUevent event) {
  CALL;
  return query(event->recorded, *counter(__func__));
}

CUresult cuEventSynchronize(CUevent event) {
  CALL;
  return block_until(event->recorded);
}

float mock_milliseconds = 1;

CUresult cuEventElapsedTime(float *milliseconds, CUevent begin, CUevent end) {
  CALL;
  REQUIRE(begin->is_timed && end->is_timed && is_reached(begin->recorded) && is_reached(end->recorded));
  *milliseconds = mock_milliseconds;
  return CUDA_SUCCESS;
}
