#include "client/thread.h"

#include "protocol/status.h"
#include "support/assert.h"
#include "support/clock.h"
#include "support/memory.h"

#include <math.h>
#include <pthread.h>
#include <sys/syscall.h>

static struct pollyufc_thread no_thread;

POLLYUFC_THREAD_LOCAL struct pollyufc_thread *pollyufc_this_thread = &no_thread;
struct pollyufc_thread *pollyufc_threads;

static pthread_key_t end_key;
static bool has_end_key;

/* Called at load, since libc allocates to store the value of any key but the first 32. */
void pollyufc_threads_watch(void (*end)(void *unused)) {
  has_end_key = pthread_key_create(&end_key, end) == 0;
}

/* A copy of the static library can be unloaded with its shared object. */
void pollyufc_threads_unwatch(void) {
  if (has_end_key)
    pthread_key_delete(end_key);
}

static struct pollyufc_thread *thread_take(void) {
  struct pollyufc_thread *thread = pollyufc_threads;
  while (thread && !thread->has_ended)
    thread = thread->next;
  if (!thread) {
    thread = pollyufc_allocate(sizeof *thread + POLLYUFC_MAX_NESTING * sizeof *thread->executions);
    if (!thread)
      return &no_thread;
    thread->next = pollyufc_threads;
    pollyufc_threads = thread;
  }
  thread->has_ended = false;
  thread->id = (int)syscall(SYS_gettid);
  pthread_setspecific(end_key, thread);
  return thread;
}

/* The old table stays, for a fast path that was interrupted as it read it. */
static bool histories_reserve(struct pollyufc_thread *thread, uint32_t count) {
  if (count <= thread->history_capacity)
    return true;
  struct pollyufc_history **histories = pollyufc_allocate(sizeof *histories * 2 * count);
  if (!histories)
    return false;
  for (uint32_t i = 0; i < thread->history_capacity; i++)
    histories[i] = thread->histories[i];
  thread->histories = histories;
  thread->history_capacity = 2 * count;
  return true;
}

/* The history's arrays follow it in one block. */
static struct pollyufc_history *history_make(struct pollyufc_region_info *region, unsigned phase) {
  size_t sizes = region->size_count;
  struct pollyufc_history *history =
      pollyufc_allocate(sizeof *history + sizes * sizeof *history->short_sizes.ranges +
                        (3 * sizes + region->address_count) * sizeof(int64_t));
  if (!history)
    return NULL;
  history->aggregate.region = history->region = region;
  history->phase = history->aggregate.phase = phase;
  history->short_sizes.ranges = (struct pollyufc_size_range *)(history + 1);
  history->timed_sizes = (int64_t *)(history->short_sizes.ranges + sizes);
  history->aggregate.sizes = history->timed_sizes + sizes;
  history->values = history->aggregate.sizes + sizes;
  history->recent_ns[0] = history->recent_ns[1] = -1;
  return history;
}

void pollyufc_thread_adopt(void) {
  if (pollyufc_this_thread == &no_thread && has_end_key)
    pollyufc_this_thread = thread_take();
}

void pollyufc_thread_prepare(struct pollyufc_region_info *region) {
  pollyufc_thread_adopt();
  struct pollyufc_thread *thread = pollyufc_this_thread;
  if (thread == &no_thread ||
      !histories_reserve(thread, region->first_history + region->phase_count))
    return;
  struct pollyufc_history **histories = &thread->histories[region->first_history];
  for (unsigned phase = 0; phase < region->phase_count; phase++) {
    if (!histories[phase])
      histories[phase] = history_make(region, phase);
    if (histories[phase] && !histories[phase]->is_counted) {
      histories[phase]->is_counted = true;
      region->thread_count += phase == 0;
    }
  }
}

/* The next thread inherits what is known of sizes and times, and the mix, but no warm caches. */
void pollyufc_thread_end(void) {
  struct pollyufc_thread *thread = pollyufc_this_thread;
  POLLYUFC_ASSERT(thread != &no_thread);
  pollyufc_this_thread = &no_thread;
  atomic_signal_fence(memory_order_seq_cst);
  for (uint32_t i = 0; i < thread->history_capacity; i++) {
    struct pollyufc_history *history = thread->histories[i];
    if (!history || !history->is_counted)
      continue;
    history->region->thread_count -= history->phase == 0;
    history->is_counted = history->has_values = false;
    history->period = 0;
  }
  thread->wait_ns = 0;
  thread->request.until_ns =
      pollyufc_clock_earlier(thread->request.until_ns, pollyufc_clock_now_ns());
  thread->has_ended = true;
}

int64_t pollyufc_request_capped_ns(const struct pollyufc_request *request, int64_t now_ns) {
  int64_t ns = pollyufc_clock_earlier(now_ns, request->until_ns) - request->since_ns;
  return request->capped_ns + (request->khz && request->khz != POLLYUFC_NO_CAP && ns > 0 ? ns : 0);
}

/* The code does not tell of every visit to a phase. So the last interval gets all that remains of
 * the phases that the enter covers. */
struct pollyufc_figures pollyufc_interval_figures(const struct pollyufc_timed_execution *execution,
                                                  const struct pollyufc_match *match) {
  if (!match->estimate)
    return (struct pollyufc_figures){NAN, NAN, NAN, NAN};
  struct pollyufc_figures total = {0};
  unsigned phase = execution->history->phase;
  do {
    const struct pollyufc_phase_estimate *estimate = &match->estimate->phases[phase];
    double visits = fmax(0, estimate->visit_count - execution->visits[phase].earlier);
    if (!execution->interval.is_last)
      visits = fmin(visits, execution->visits[phase].now);
    pollyufc_figures_add(&total, &estimate->visit, match->scale * visits);
    phase++;
  } while (phase < execution->region->phase_count &&
           !(execution->region->entry_phases >> phase & 1));
  return total;
}
