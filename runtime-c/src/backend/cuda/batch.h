/* Holds back launches of short kernels, and submits them together as one CUDA graph. */
#ifndef ACCX_CUDA_BATCH_H
#define ACCX_CUDA_BATCH_H
#include "backend/cuda/driver.h"

/* Has `start` add its kernels to the bound device's batch, through accx_batch_kernel. Returns what `start` does. */
const char *accx_cuda_batch(accx_stream *stream, const accx_site *kernel, const accx_geometry *geometry,
                            accx_starter start, const void *arguments);

/* Submits the batch, but leaves the held deliveries, which accx_backend_submit_batch queues too. */
void accx_cuda_submit_launches(void);

/* The stream's handle, for new work or a wait. The batch goes first, so the driver sees work in the program's order. */
static inline CUstream accx_cuda_stream(const accx_stream *stream) {
  accx_backend_submit_batch();
  return stream->native;
}

#endif
