/* A device's activity queues. */
#include "device/queue.h"

#include <stdlib.h>

#include "device/events.h"
#include "openacc.h"

static uintptr_t key_of(int number) { return (uintptr_t)((intptr_t)number - acc_async_sync); }

static accx_activity_queue *add_queue(accx_queues *queues, int number) {
  accx_activity_queue *queue = accx_new(sizeof *queue);
  queue->owner = queues;
  queue->number = number;
  queue->stream = accx_stream_create(number == acc_async_sync);
  accx_ranges_insert(&queues->by_number, key_of(number), key_of(number) + 1, queue);
  return queue;
}

static void destroy_queue(void *value) {
  accx_activity_queue *queue = value;
  accx_stream_destroy(queue->stream);
  accx_ranges_clear(&queue->downloads, NULL);
  free(queue);
}

void accx_queues_open(accx_queues *queues, int device) {
  *queues = (accx_queues){.device = device};
  queues->synchronous = add_queue(queues, acc_async_sync);
}

void accx_queues_close(accx_queues *queues) { accx_ranges_clear(&queues->by_number, destroy_queue); }

accx_activity_queue *accx_queue_find(accx_queues *queues, int number) {
  return number == acc_async_sync ? queues->synchronous : accx_ranges_find(&queues->by_number, key_of(number), 1);
}

accx_activity_queue *accx_queue_get(accx_queues *queues, int number) {
  accx_activity_queue *queue = accx_queue_find(queues, number);
  return queue ? queue : add_queue(queues, number);
}

accx_stream *accx_queue_issue(accx_activity_queue *queue) {
  accx_queues *queues = queue->owner;
  queue->newest = ++queues->last_ticket;
  if (!queue->oldest) {
    queue->oldest = queue->newest;
    queue->next_busy = queues->busy;
    queues->busy = queue;
  }
  return queue->stream;
}

/* Records that the queue's work is done up to and including `ticket`. */
static void mark_done(accx_activity_queue *queue, uint64_t ticket) {
  if (!queue->oldest) return;
  if (queue->newest > ticket) {
    queue->oldest = ACCX_MAX(queue->oldest, ticket + 1);
    return;
  }
  queue->oldest = 0;
  if (queue->downloads.leaves.count) accx_ranges_clear(&queue->downloads, NULL);
  accx_activity_queue **link = &queue->owner->busy;
  while (*link != queue) link = &(*link)->next_busy;
  *link = queue->next_busy;
}

void accx_queue_upload(accx_activity_queue *queue, const accx_copy *copy) {
  bool in_order = accx_queues_will_write(queue->owner, copy->host, accx_copy_span(copy));
  accx_stream_upload(accx_queue_issue(queue), copy, in_order);
  queue->owner->last_transfer = queue->newest;
}

static void record_download(accx_activity_queue *queue, uintptr_t begin, uintptr_t end) {
  ACCX_EACH_RANGE(earlier, &queue->downloads, begin, end) {
    begin = ACCX_MIN(begin, earlier.begin);
    end = ACCX_MAX(end, earlier.end);
    accx_ranges_remove(&queue->downloads, earlier.begin);
  }
  accx_ranges_insert(&queue->downloads, begin, end, queue);
}

void accx_queue_download(accx_activity_queue *queue, const accx_copy *copy) {
  bool is_awaited = accx_queue_is_synchronous(queue);
  bool is_open = queue->is_exposed || &accx_program_waits_through_cuda;
  accx_awaited awaited = is_awaited ? ACCX_AWAITED_NEXT : is_open ? ACCX_AWAITED_BY_ANYONE : ACCX_AWAITED_LATER;
  accx_stream_download(accx_queue_issue(queue), copy, awaited);
  queue->owner->last_transfer = queue->newest;
  if (!is_awaited) record_download(queue, (uintptr_t)copy->host, (uintptr_t)copy->host + accx_copy_span(copy));
}

bool accx_queues_will_write(accx_queues *queues, const void *host, size_t bytes) {
  for (accx_activity_queue *queue = queues->busy; queue; queue = queue->next_busy)
    if (accx_ranges_find(&queue->downloads, (uintptr_t)host, bytes) && !accx_queue_poll(queue)) return true;
  return false;
}

static bool may_have_work(const accx_activity_queue *queue) { return queue->oldest || queue->is_exposed; }

void accx_queue_join(accx_activity_queue *queue, accx_activity_queue *other) {
  if (other != queue && may_have_work(other)) accx_stream_join(accx_queue_issue(queue), other->stream);
}

void accx_queue_wait(accx_activity_queue *queue, pthread_mutex_t *lock) {
  if (!may_have_work(queue)) return;
  uint64_t ticket = queue->newest;
  ACCX_EVENT(accx_wait_event(acc_ev_wait_start, queue->owner->device, queue->number, queue->stream));
  if (lock) pthread_mutex_unlock(lock);
  accx_stream_wait(queue->stream);
  if (lock) pthread_mutex_lock(lock);
  mark_done(queue, ticket);
  ACCX_EVENT(accx_wait_event(acc_ev_wait_end, queue->owner->device, queue->number, queue->stream));
}

void accx_queues_finish_deferred(accx_queues *queues, pthread_mutex_t *lock) {
  accx_activity_queue *queue = queues->synchronous;
  if (queue->oldest && queue->oldest <= queues->last_deferred) accx_queue_wait(queue, lock);
}

/* mark_done leaves the queue's own `next_busy` alone, so a loop over the busy list may poll. */
bool accx_queue_poll(accx_activity_queue *queue) {
  if (may_have_work(queue) && !accx_stream_is_idle(queue->stream)) return false;
  mark_done(queue, queue->newest);
  return true;
}

void accx_queues_poll(accx_queues *queues) {
  for (accx_activity_queue *queue = queues->busy; queue; queue = queue->next_busy) accx_queue_poll(queue);
}
