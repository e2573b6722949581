/* The exported calls. Most entries to a short region end here, after a few comparisons and without
 * floating-point arithmetic, a clock or a write that another thread sees. The others go on:
 *
 *   region     what is known of the site or name
 *   execution  times it, and makes its key
 *   estimates  finds the estimate for the key, or has curve.c evaluate one
 *   choice     asks the governor for its cap, or for that of the thread's mix
 *   learning   lets the clock correct its curve
 *
 * Code that no model fits goes through marks to the last two. The trace only listens. */
#include "client/execution.h"
#include "client/marks.h"
#include "client/open_calls.h"
#include "client/process.h"
#include "client/state.h"
#include "client/thread.h"
#include "client/wait.h"
#include "pollyufc.h"

#include <string.h>

#define EXPORTED __attribute__((visibility("default")))

/* An exit from this much deeper than the enter is a signal handler's, whose own entry was skipped.
 */
enum { SIGNAL_FRAME_BYTES = 512 };

/* Counts an entry that need not be timed. Returns false for any other. */
static inline bool entry_skip(const struct pollyufc_region_info *region, const int64_t *sizes,
                              uint32_t phase, uint32_t threads) {
  if (phase >= region->phase_count)
    return true;
  struct pollyufc_history *history = pollyufc_thread_history(pollyufc_this_thread, region, phase);
  if (!history)
    return false;
  uint32_t skipped = atomic_load_explicit(&history->skipped, memory_order_relaxed) + 1;
  if (skipped + 1 >= history->period || threads != history->threads ||
      !pollyufc_short_sizes_holds(&history->short_sizes, sizes, region->size_count))
    return false;
  atomic_store_explicit(&history->skipped, skipped, memory_order_relaxed);
  return true;
}

/* An entry to a site or else to a name. */
struct timed_entry {
  struct pollyufc_entry entry;
  struct pollyufc_region_info *region; /* NULL if it is not known yet. */
  struct pollyufc_site *site;
  const char *name;
  uint64_t serial;
};

static void enter_task(void *data) {
  struct timed_entry *timed = data;
  struct pollyufc_region_info *region = timed->region;
  if (!region && pollyufc_process_start())
    region =
        timed->site ? pollyufc_site_register(timed->site) : pollyufc_name_register(timed->name);
  if (region && timed->entry.phase < region->phase_count)
    timed->serial = pollyufc_execution_begin(region, &timed->entry);
}

/* A signal handler that has interrupted the library is only counted. */
static uint64_t enter_timed(struct timed_entry *timed) {
  if (pollyufc_this_thread->wait_ns)
    pollyufc_wait_stop(timed->entry.stack);
  if (pollyufc_call(enter_task, timed, timed->entry.stack) || !timed->region)
    return timed->serial;
  struct pollyufc_history *history =
      pollyufc_thread_history(pollyufc_this_thread, timed->region, timed->entry.phase);
  if (history && history->region == timed->region)
    history->skipped++;
  return 0;
}

/* This and site_exit_timed are tail calls, which leaves the fast paths without a frame. */
__attribute__((noinline)) static int64_t site_enter_timed(struct pollyufc_site *site,
                                                          const int64_t *values, uint32_t phase,
                                                          uint32_t threads) {
  uintptr_t stack = POLLYUFC_STACK_POSITION();
  static const int64_t no_values[1];
  struct timed_entry timed = {.entry = {values ? values : no_values, phase, threads, stack},
                              .region = pollyufc_site_region(site),
                              .site = site};
  if (!enter_timed(&timed))
    return 0;
  const struct pollyufc_thread *thread = pollyufc_this_thread;
  return thread->depth && thread->executions[thread->depth - 1].is_long;
}

static void switch_task(void *phase) { pollyufc_execution_switch(*(uint32_t *)phase); }

__attribute__((noinline)) static void switch_timed(uint32_t phase, uintptr_t stack) {
  pollyufc_call(switch_task, &phase, stack);
}

static void exit_task(void *depth) { pollyufc_executions_end(*(unsigned *)depth, true); }

__attribute__((noinline)) static void exit_timed(unsigned depth, uintptr_t stack) {
  pollyufc_call(exit_task, &depth, stack);
}

static void unwind_task(void *stack) { pollyufc_executions_unwind(*(uintptr_t *)stack); }

static inline bool execution_is_callers(const struct pollyufc_timed_execution *execution,
                                        const struct pollyufc_region_info *region,
                                        uintptr_t stack) {
  return execution->region == region && stack + SIGNAL_FRAME_BYTES > execution->stack;
}

__attribute__((noinline)) static void site_exit_timed(const struct pollyufc_region_info *region) {
  const struct pollyufc_thread *thread = pollyufc_this_thread;
  uintptr_t stack = POLLYUFC_STACK_POSITION();
  for (unsigned depth = thread->depth; depth-- > 0;)
    if (execution_is_callers(&thread->executions[depth], region, stack)) {
      exit_timed(depth, stack);
      return;
    }
}

EXPORTED int64_t pollyufc_site_enter(struct pollyufc_site *site, const int64_t *values,
                                     uint32_t phase, uint32_t threads) {
  if (!pollyufc_is_on())
    return 0;
  const struct pollyufc_region_info *region = pollyufc_site_region(site);
  if (region && entry_skip(region, values, phase, threads))
    return 0;
  return site_enter_timed(site, values, phase, threads);
}

/* A call about a mark, or about the progress of any site. */
struct mark_call {
  struct pollyufc_site *site;
  uint32_t threads;
  uintptr_t stack;
  int64_t stride;
};

static void mark_close(struct pollyufc_mark *mark) {
  static const uint32_t closed;
  __atomic_store_n(&mark->gate, &closed, __ATOMIC_RELAXED);
}

static void mark_enter_task(void *data) {
  struct mark_call *call = data;
  struct pollyufc_mark *mark = (struct pollyufc_mark *)call->site;
  struct pollyufc_region_info *region = pollyufc_site_region(call->site);
  if (!region && pollyufc_process_admits_mark())
    region = pollyufc_mark_register(mark);
  if (!region)
    mark_close(mark);
  else if (region->phase_count)
    call->stride = pollyufc_marks_begin(region, call->threads ? call->threads : 1, call->stack);
}

static void mark_exit_task(void *site) { pollyufc_marks_end(pollyufc_site_region(site)); }

static void progress_task(void *data) {
  struct mark_call *call = data;
  const struct pollyufc_region_info *region = pollyufc_site_region(call->site);
  struct pollyufc_thread *thread = pollyufc_this_thread;
  if (region && region->source == POLLYUFC_SOURCE_LEARNED)
    call->stride = pollyufc_marks_report(region);
  else if (thread->depth && thread->executions[thread->depth - 1].region == region)
    call->stride = pollyufc_execution_report(&thread->executions[thread->depth - 1]);
}

/* A mark in a library's waiting call is part of the wait. Any other ends a wait that is open. */
__attribute__((noinline)) static int64_t mark_enter_timed(struct pollyufc_mark *mark,
                                                          uint32_t threads) {
  struct mark_call call = {&mark->site, threads, POLLYUFC_STACK_POSITION(), 0};
  if (pollyufc_this_thread->wait_ns && !pollyufc_call_is_current() &&
      !pollyufc_open_calls_hold(pollyufc_open_calls()->wait, call.stack))
    pollyufc_wait_stop(call.stack);
  pollyufc_call(mark_enter_task, &call, call.stack);
  return call.stride;
}

EXPORTED int64_t pollyufc_mark_enter(struct pollyufc_mark *mark, uint32_t threads) {
  if (!pollyufc_is_on()) {
    if (pollyufc_state.is_loaded)
      mark_close(mark);
    return 0;
  }
  const struct pollyufc_region_info *region = pollyufc_site_region(&mark->site);
  struct pollyufc_history *history = region && region->phase_count
                                         ? pollyufc_thread_history(pollyufc_this_thread, region, 0)
                                         : NULL;
  if (!history || !history->mark.rest_count)
    return mark_enter_timed(mark, threads);
  history->mark.rest_count--;
  return 0;
}

EXPORTED void pollyufc_mark_exit(struct pollyufc_mark *mark) {
  if (pollyufc_is_on())
    pollyufc_call(mark_exit_task, &mark->site, POLLYUFC_STACK_POSITION());
}

EXPORTED int64_t pollyufc_progress(struct pollyufc_site *site) {
  struct mark_call call = {.site = site, .stride = INT64_MAX};
  if (pollyufc_is_on())
    pollyufc_call(progress_task, &call, POLLYUFC_STACK_POSITION());
  return call.stride;
}

EXPORTED void pollyufc_site_switch(struct pollyufc_site *site, uint32_t phase) {
  const struct pollyufc_region_info *region = pollyufc_site_region(site);
  if (!region)
    return;
  struct pollyufc_thread *thread = pollyufc_this_thread;
  unsigned depth = thread->depth;
  if (!depth || phase >= region->phase_count)
    return;
  struct pollyufc_timed_execution *execution = &thread->executions[depth - 1];
  if (!execution_is_callers(execution, region, POLLYUFC_STACK_POSITION()))
    return;
  if (execution->interval.quiet_phases >> phase & 1)
    execution->visits[phase].now++;
  else
    switch_timed(phase, POLLYUFC_STACK_POSITION());
}

/* A site without a region has never been entered, and there may be no thread-local memory yet. */
EXPORTED void pollyufc_site_exit(struct pollyufc_site *site) {
  const struct pollyufc_region_info *region = pollyufc_site_region(site);
  if (region && pollyufc_this_thread->depth)
    site_exit_timed(region);
}

EXPORTED void pollyufc_wait_begin(uint64_t bytes) {
  if (pollyufc_is_on() && !pollyufc_call_is_current())
    pollyufc_wait_start(bytes, POLLYUFC_STACK_POSITION());
}

EXPORTED void pollyufc_wait_end(void) {
  if (pollyufc_is_on() && pollyufc_this_thread->wait_ns && !pollyufc_call_is_current())
    pollyufc_wait_stop(POLLYUFC_STACK_POSITION());
}

EXPORTED void pollyufc_unwound(void) {
  if (!pollyufc_is_on())
    return;
  uintptr_t stack = POLLYUFC_STACK_POSITION();
  pollyufc_open_calls_unwind(stack);
  pollyufc_wait_end();
  if (pollyufc_call_abandon(stack) || pollyufc_this_thread->depth ||
      pollyufc_thread_mark(pollyufc_this_thread))
    pollyufc_call(unwind_task, &stack, stack);
}

EXPORTED pollyufc_region pollyufc_region_begin(const char *name, double flops, double dram_bytes,
                                               unsigned threads) {
  if (!pollyufc_is_on())
    return 0;
  int64_t sizes[POLLYUFC_MARK_SIZES];
  memcpy(&sizes[POLLYUFC_MARK_FLOPS], &flops, sizeof flops);
  memcpy(&sizes[POLLYUFC_MARK_BYTES], &dram_bytes, sizeof dram_bytes);
  name = name ? name : "unnamed";
  struct pollyufc_region_info *region = pollyufc_name_region(name);
  if (region && entry_skip(region, sizes, 0, threads))
    return 0;
  struct timed_entry timed = {
      .entry = {sizes, 0, threads, POLLYUFC_STACK_POSITION()}, .region = region, .name = name};
  return enter_timed(&timed);
}

EXPORTED void pollyufc_region_end(pollyufc_region region) {
  if (!region)
    return;
  const struct pollyufc_thread *thread = pollyufc_this_thread;
  for (unsigned depth = thread->depth; depth-- > 0;)
    if (thread->executions[depth].serial == region) {
      exit_timed(depth, POLLYUFC_STACK_POSITION());
      return;
    }
}

EXPORTED void pollyufc_flush(void) {
  if (pollyufc_is_on())
    pollyufc_call(pollyufc_process_flush, NULL, POLLYUFC_STACK_POSITION());
}

EXPORTED void pollyufc_stop(void) {
  if (pollyufc_is_on())
    pollyufc_call(pollyufc_process_stop, NULL, POLLYUFC_STACK_POSITION());
}

EXPORTED const char *pollyufc_version(void) { return POLLYUFC_VERSION; }
