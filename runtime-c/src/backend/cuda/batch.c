/* A device has one batch, of launches for one stream. A sequence of kernels that recurs gets a graph, whose nodes are
 * updated where the arguments or the geometry have changed.
 *
 * Graphs are built node by node. Capturing a stream would make cudaDeviceSynchronize fail on the program's other
 * threads.
 */
#include "backend/cuda/batch.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "backend/cuda/deliveries.h"
#include "core/settings.h"

enum {
  MAX_LAUNCHES = 32,
  MIN_GRAPH_LAUNCHES = 2,
  SIGHTINGS_BEFORE_GRAPH = 6, /* building a graph costs about as much as launching its kernels this often */
  SEQUENCE_BITS = 9,
};

typedef struct {
  const accx_site *site;
  accx_cuda_kernel kernel; /* without its parameters */
  const size_t *sizes;
  size_t parameter_count;
  ACCX_LIST(char) arguments;
} launch;

typedef struct {
  CUgraph graph;
  CUgraphExec executable;
  CUgraphNode nodes[MAX_LAUNCHES];
  launch launches[MAX_LAUNCHES]; /* what the executable's nodes hold now */
  int count;
} graph;

/* An entry in a direct-mapped cache. */
typedef struct {
  uint64_t hash;
  int sightings;
  graph *graph;
} sequence;

typedef struct {
  pthread_mutex_t lock; /* a wait submits the batch without the device's lock */
  CUstream stream;
  const accx_site *site; /* of the kernel that is being added */
  launch launches[MAX_LAUNCHES];
  int count;
  sequence sequences[1 << SEQUENCE_BITS];
} batch;

static batch *_Atomic batches[ACCX_MAX_DEVICES];

/* `addresses` needs room for each parameter. */
static accx_cuda_kernel with_parameters(const launch *held, void **addresses) {
  char *argument = held->arguments.items;
  for (size_t i = 0; i < held->parameter_count; argument += held->sizes[i++]) addresses[i] = argument;
  accx_cuda_kernel kernel = held->kernel;
  kernel.parameters = addresses;
  return kernel;
}

/* At exit only a kernel's failure counts: the user may have ended the context with cudaDeviceReset. */
static bool is_harmless(CUresult result) {
  return result == CUDA_SUCCESS || (accx_cuda_is_exiting && !accx_cuda_is_kernel_failure(result));
}

static void launch_alone(const launch *held, CUstream stream) {
  void *addresses[held->parameter_count + 1];
  accx_cuda_kernel k = with_parameters(held, addresses);
  CUresult result = accx_cuda.cuLaunchKernel(k.function, k.grid[0], k.grid[1], k.grid[2], k.block[0], k.block[1],
                                             k.block[2], k.shared_bytes, stream, k.parameters, NULL);
  if (is_harmless(result)) return;
  if (!accx_cuda_is_kernel_failure(result)) accx_current_site = held->site;
  accx_cuda_fail(result, "cuLaunchKernel");
}

static void copy_launch(launch *to, const launch *from) {
  launch copy = *from;
  copy.arguments = to->arguments;
  copy.arguments.count = 0;
  if (from->arguments.count)
    memcpy(ACCX_EXTEND(copy.arguments, from->arguments.count), from->arguments.items, from->arguments.count);
  *to = copy;
}

static bool is_same_launch(const launch *a, const launch *b) {
  const accx_cuda_kernel *first = &a->kernel, *second = &b->kernel;
  return first->function == second->function && first->shared_bytes == second->shared_bytes &&
         !memcmp(first->grid, second->grid, sizeof first->grid) &&
         !memcmp(first->block, second->block, sizeof first->block) &&
         (!a->arguments.count || !memcmp(a->arguments.items, b->arguments.items, a->arguments.count));
}

/* The driver frees a graph that is still running once it has finished. */
static void forget(sequence *known) {
  graph *made = known->graph;
  *known = (sequence){0};
  if (!made) return;
  if (made->executable) accx_cuda.cuGraphExecDestroy(made->executable);
  if (made->graph) accx_cuda.cuGraphDestroy(made->graph);
  for (int i = 0; i < made->count; i++) free(made->launches[i].arguments.items);
  free(made);
}

static bool build(graph *made, const launch *launches, int count) {
  made->count = count;
  if (accx_cuda.cuGraphCreate(&made->graph, 0) != CUDA_SUCCESS) return false;
  for (int i = 0; i < count; i++) {
    void *addresses[launches[i].parameter_count + 1];
    accx_cuda_kernel kernel = with_parameters(&launches[i], addresses);
    const CUgraphNode *previous = i ? &made->nodes[i - 1] : NULL;
    if (accx_cuda.cuGraphAddKernelNode(&made->nodes[i], made->graph, previous, i > 0, &kernel) != CUDA_SUCCESS)
      return false;
    copy_launch(&made->launches[i], &launches[i]);
  }
  return accx_cuda.cuGraphInstantiateWithFlags(&made->executable, made->graph, 0) == CUDA_SUCCESS;
}

/* An update affects only later launches of the graph. */
static bool update(graph *made, const launch *launches, int count) {
  if (made->count != count) return false;
  for (int i = 0; i < count; i++) {
    if (is_same_launch(&made->launches[i], &launches[i])) continue;
    void *addresses[launches[i].parameter_count + 1];
    accx_cuda_kernel kernel = with_parameters(&launches[i], addresses);
    if (accx_cuda.cuGraphExecKernelNodeSetParams(made->executable, made->nodes[i], &kernel) != CUDA_SUCCESS)
      return false;
    copy_launch(&made->launches[i], &launches[i]);
  }
  return true;
}

/* The stream counts, because the launches of one graph never overlap. */
static uint64_t hash_of(const batch *held, int count) {
  const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
  uint64_t hash = (uintptr_t)held->stream * golden_ratio;
  for (int i = 0; i < count; i++)
    hash = (hash ^ hash >> 32 ^ (uintptr_t)held->launches[i].kernel.function) * golden_ratio;
  return hash;
}

/* Returns false if it has launched nothing. Launching the kernels alone then reports any error that is theirs. */
static bool launch_graph(batch *held, int count) {
  uint64_t hash = hash_of(held, count);
  sequence *known = &held->sequences[hash >> (64 - SEQUENCE_BITS)];
  if (known->hash != hash) forget(known);
  known->hash = hash;
  if (!known->graph && ++known->sightings < SIGHTINGS_BEFORE_GRAPH) return false;
  bool is_ready = known->graph ? update(known->graph, held->launches, count)
                               : build(known->graph = accx_new(sizeof(graph)), held->launches, count);
  if (is_ready)
    ACCX_CUDA(cuGraphLaunch, known->graph->executable, held->stream);
  else
    forget(known);
  return is_ready;
}

void accx_cuda_submit_launches(void) {
  batch *held = batches[accx_cuda_bound];
  if (!held) return;
  pthread_mutex_lock(&held->lock);
  int count = held->count;
  held->count = 0; /* after an error, an exit handler may come here again */
  bool is_graph = count >= MIN_GRAPH_LAUNCHES && !accx_cuda_is_exiting && launch_graph(held, count);
  for (int i = 0; i < count; i++) {
    if (!is_graph) launch_alone(&held->launches[i], held->stream);
    accx_cuda_note_launch(held->launches[i].site, held->stream);
  }
  pthread_mutex_unlock(&held->lock);
}

void accx_backend_submit_batch(void) {
  accx_cuda_queue_deliveries();
  accx_cuda_submit_launches();
}

void accx_batch_kernel(void *function, const accx_geometry *geometry, size_t parameter_count, void *const *parameters,
                       const size_t *sizes) {
  batch *held = batches[accx_cuda_bound];
  launch *added = &held->launches[held->count++];
  added->site = held->site;
  added->kernel = (accx_cuda_kernel){.function = function, .shared_bytes = (unsigned)geometry->shared_bytes};
  memcpy(added->kernel.grid, geometry->grid, sizeof geometry->grid);
  memcpy(added->kernel.block, geometry->block, sizeof geometry->block);
  added->sizes = sizes;
  added->parameter_count = parameter_count;
  added->arguments.count = 0;
  for (size_t i = 0; i < parameter_count; i++) memcpy(ACCX_EXTEND(added->arguments, sizes[i]), parameters[i], sizes[i]);
  if (held->count == MAX_LAUNCHES) accx_cuda_submit_launches();
}

const char *accx_cuda_batch(accx_stream *stream, const accx_site *kernel, const accx_geometry *geometry,
                            accx_starter start, const void *arguments) {
  batch *held = batches[accx_cuda_bound];
  if (!held) {
    held = accx_new(sizeof *held);
    held->lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    batches[accx_cuda_bound] = held;
  }
  accx_cuda_queue_deliveries();
  pthread_mutex_lock(&held->lock);
  if (held->stream != stream->native) accx_cuda_submit_launches();
  held->stream = stream->native;
  held->site = kernel;
  const char *problem = start(arguments, geometry, ACCX_BATCH);
  pthread_mutex_unlock(&held->lock);
  return problem;
}
