/* Small asynchronous downloads, such as a reduction's result, that the next wait copies to the program's variables. */
#ifndef ACCX_CUDA_DELIVERIES_H
#define ACCX_CUDA_DELIVERIES_H
#include "backend/cuda/driver.h"

/* Starts a contiguous download, and holds back its delivery. Returns false, having done nothing, if there is no room. */
bool accx_cuda_hold_download(accx_stream *stream, const accx_copy *copy);

/* Hands the bound device's held deliveries to their stream, so that they come before any later work. */
void accx_cuda_queue_deliveries(void);

/* Waits for a stream's work, and makes the deliveries that it holds. */
void accx_cuda_wait_and_deliver(accx_stream *stream);

#endif
