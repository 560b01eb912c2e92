/* Loads the CUDA driver, and explains its errors. */
#include "backend/cuda/driver.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "core/output.h"
#include "core/settings.h"

accx_cuda_functions accx_cuda;
const accx_site *_Atomic accx_cuda_last_kernel;
_Thread_local accx_cuda_kernels accx_cuda_unawaited;

static int device_count;
static accx_phrase absence;
static const char *absence_help;

static const char *describe(CUresult result) {
  const char *text = NULL;
  accx_cuda.cuGetErrorString(result, &text);
  return text ? text : "unknown error";
}

static void record_absence(const char *problem, const char *detail, const char *help) {
  snprintf(absence.text, sizeof absence.text, "%s: %s", problem, detail);
  absence_help = help;
}

static bool find_function(void *library, const char *symbol, void *function) {
  void *address = dlsym(library, symbol);
  if (!address) record_absence("the NVIDIA driver lacks a function", symbol, "install a newer NVIDIA driver");
  memcpy(function, &address, sizeof address);
  return address;
}

static void load(void) {
  void *library = dlopen("libcuda.so.1", RTLD_NOW);
  if (!library) {
    record_absence("cannot load the NVIDIA driver", dlerror(), "run on a machine with an NVIDIA GPU and its driver");
    return;
  }
#define FIND(name, suffix, ...) \
  if (!find_function(library, #name suffix, &accx_cuda.name)) return;
  ACCX_CUDA_FUNCTIONS(FIND)
#undef FIND

  int count = 0;
  CUresult result = accx_cuda.cuInit(0);
  if (result == CUDA_SUCCESS) result = accx_cuda.cuDeviceGetCount(&count);
  if (result == CUDA_SUCCESS && count > 0)
    device_count = ACCX_MIN(count, ACCX_MAX_DEVICES);
  else
    record_absence("no GPU can be used", describe(result ? result : CUDA_ERROR_NO_DEVICE),
                   "check `nvidia-smi` and CUDA_VISIBLE_DEVICES");
}

int accx_backend_count(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, load);
  return device_count;
}

void accx_backend_explain_absence(void) {
  accx_error_as(acc_error_device_type_unavailable, "%s", absence.text);
  accx_note("help: %s; `accx doctor` shows what was found", absence_help);
  accx_note("help: without a GPU, rebuild with `accx --target cpu`, or set ACC_DEVICE_TYPE=host");
  accx_die();
}

void accx_cuda_note_launch(const accx_site *kernel, CUstream stream) {
  atomic_store_explicit(&accx_cuda_last_kernel, kernel, memory_order_relaxed);
  if (stream) return;
  accx_cuda_kernels *known = &accx_cuda_unawaited;
  for (int i = 0; i < known->count; i++)
    if (known->sites[i] == kernel) return;
  if (known->count < (int)(sizeof known->sites / sizeof *known->sites)) known->sites[known->count++] = kernel;
}

void accx_cuda_fail(CUresult result, const char *function) {
  const accx_site *kernel = accx_cuda_last_kernel;
  if (!kernel || !accx_cuda_is_kernel_failure(result))
    accx_fatal_as(acc_error_system, "%s failed: %s (CUDA error %d)", function, describe(result), result);
  accx_output_salvage();
  accx_error_as(acc_error_execution, "a kernel failed: %s (CUDA error %d)", describe(result), result);
  accx_note("the last kernel started was %s, at %s", kernel->what, accx_site_phrase(kernel).text);
  for (int i = 0; i < accx_cuda_unawaited.count; i++) {
    const accx_site *earlier = accx_cuda_unawaited.sites[i];
    if (earlier != kernel) accx_note("it may also have been %s, at %s", earlier->what, accx_site_phrase(earlier).text);
  }
  if (!accx_settings()->is_synchronous) accx_note("help: set ACCX_SYNCHRONOUS=1 to be sure which kernel it was");
  accx_note("help: rebuild with `accx --sanitize=bounds` to find a subscript out of range");
  accx_die();
}
