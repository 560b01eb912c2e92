/* Small asynchronous downloads, such as a reduction's result, that the next wait copies to the program's variables.
 * The caller submits any batch of launches before it starts a download or waits.
 */
#ifndef ACCX_CUDA_DELIVERIES_H
#define ACCX_CUDA_DELIVERIES_H
#include <stdatomic.h>

#include "backend/cuda/driver.h"

#define ACCX_SMALL_BOUNCE_BYTES (64 * ACCX_KIB)

/* At exit a download is dropped, unless one of these uploads may be waiting to read what it writes. */
extern atomic_size_t accx_cuda_queued_uploads;
bool accx_cuda_needs_downloads(void);

/* Starts a contiguous download into the stream's small bounce buffer, and holds back its delivery. Returns false,
 * having done nothing, if there is no room. */
bool accx_cuda_hold_download(accx_stream *stream, const accx_copy *copy, char *buffer);

/* Hands the bound device's held deliveries to their stream, so that they come before any later work. */
void accx_cuda_queue_deliveries(void);

/* Waits for a stream's work, and makes the deliveries that it holds. If it returns false, the caller must queue the
 * deliveries and wait again. */
bool accx_cuda_wait_and_deliver(accx_stream *stream);

#endif
