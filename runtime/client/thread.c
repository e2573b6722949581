#include "client/thread.h"

#include "client/process.h"
#include "client/visit.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

POLLYUFC_THREAD_LOCAL struct pollyufc_thread *pollyufc_this_thread;

/* Changed only in detours. */
static struct pollyufc_thread *threads;
static pthread_key_t exit_key;
static bool has_exit_key;

/* Also accounts for the entries since each lane's last timed one. */
static void thread_flush(struct pollyufc_thread *thread) {
  if (!pollyufc_process.tracing)
    return;
  for (uint32_t i = 0; i < thread->lane_capacity; i++)
    if (thread->lanes[i])
      pollyufc_tally_repeat(&thread->tallies, &thread->lanes[i]->tally,
                            atomic_exchange(&thread->lanes[i]->skipped, 0));
  pollyufc_tallies_write(&thread->tallies);
}

static void thread_free(void *data) {
  struct pollyufc_thread *thread = data;
  if (!pollyufc_process_is_off())
    thread_flush(thread);
  for (struct pollyufc_thread **link = &threads; *link; link = &(*link)->next)
    if (*link == thread) {
      *link = thread->next;
      break;
    }
  pollyufc_this_thread = NULL;
  for (uint32_t i = 0; i < thread->lane_capacity; i++) {
    struct pollyufc_lane *lane = thread->lanes[i];
    if (!lane)
      continue;
    lane->record->thread_count -= i == lane->record->first_lane;
    pollyufc_answer_release(lane->answer);
    free(lane);
  }
  free(thread->lanes);
  free(thread);
}

static void thread_exit(void *thread) {
  pollyufc_visits_abandon();
  if (pollyufc_link_end_thread())
    pollyufc_process_tend_link();
  pollyufc_detour(thread_free, thread);
}

static struct pollyufc_thread *thread_make(void) {
  if (!has_exit_key)
    has_exit_key = pthread_key_create(&exit_key, thread_exit) == 0;
  struct pollyufc_thread *thread = has_exit_key ? calloc(1, sizeof *thread) : NULL;
  if (!thread)
    return NULL;
  thread->tallies.thread_id = gettid();
  thread->next = threads;
  pthread_setspecific(exit_key, thread);
  return threads = thread;
}

static bool lanes_reserve(struct pollyufc_thread *thread, uint32_t count) {
  if (count <= thread->lane_capacity)
    return true;
  uint32_t capacity = 2 * count;
  struct pollyufc_lane **lanes = reallocarray(thread->lanes, capacity, sizeof *thread->lanes);
  if (!lanes)
    return false;
  for (uint32_t i = thread->lane_capacity; i < capacity; i++)
    lanes[i] = NULL;
  thread->lanes = lanes;
  thread->lane_capacity = capacity;
  return true;
}

/* The lane's arrays follow it in one block. */
static struct pollyufc_lane *lane_make(struct pollyufc_record *record, unsigned phase) {
  size_t sizes = record->size_count;
  struct pollyufc_lane *lane = calloc(1, sizeof *lane + sizes * sizeof *lane->box.ranges +
                                             (3 * sizes + record->address_count) * sizeof(int64_t));
  if (!lane)
    return NULL;
  lane->record = record;
  lane->box.ranges = (struct pollyufc_range *)(lane + 1);
  lane->timed_sizes = (int64_t *)(lane->box.ranges + sizes);
  lane->tally =
      (struct pollyufc_tally){.record = record, .phase = phase, .sizes = lane->timed_sizes + sizes};
  lane->values = lane->tally.sizes + sizes;
  lane->recent_ns[0] = lane->recent_ns[1] = -1;
  record->thread_count += phase == 0;
  return lane;
}

static void thread_prepare(void *data) {
  struct pollyufc_record *record = data;
  if (pollyufc_process_is_off())
    return;
  if (!pollyufc_this_thread)
    pollyufc_this_thread = thread_make();
  struct pollyufc_thread *thread = pollyufc_this_thread;
  if (!thread || thread->is_taken ||
      !lanes_reserve(thread, record->first_lane + record->phase_count))
    return;
  for (unsigned phase = 0; phase < record->phase_count; phase++)
    if (!pollyufc_thread_lane(thread, record, phase))
      thread->lanes[record->first_lane + phase] = lane_make(record, phase);
}

void pollyufc_thread_prepare(struct pollyufc_record *record) {
  pollyufc_detour(thread_prepare, record);
}

/* The other threads' states stay listed but taken, since they may be half changed. */
void pollyufc_threads_after_fork(void) {
  for (struct pollyufc_thread *thread = threads; thread; thread = thread->next) {
    if (thread != pollyufc_this_thread) {
      thread->is_taken = true;
      continue;
    }
    pollyufc_tallies_forget(&thread->tallies);
    thread->tallies.thread_id = gettid();
    for (uint32_t i = 0; i < thread->lane_capacity; i++)
      if (thread->lanes[i])
        thread->lanes[i]->skipped = 0;
  }
}

/* The key goes, because a copy of the static library can be unloaded with its shared object. */
void pollyufc_threads_finish(void) {
  for (struct pollyufc_thread *thread = threads; thread; thread = thread->next)
    if (pollyufc_thread_take(thread))
      thread_flush(thread);
  if (has_exit_key)
    pthread_key_delete(exit_key);
  has_exit_key = false;
}
