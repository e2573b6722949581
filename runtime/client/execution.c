#include "client/execution.h"

#include "client/choice.h"
#include "client/marks.h"
#include "client/open_calls.h"
#include "client/shares.h"
#include "client/state.h"
#include "client/trace.h"
#include "support/assert.h"
#include "support/clock.h"

#include <math.h>
#include <stddef.h>

enum {
  SAMPLE_NS = 100 * 1000, /* A history times one entry in about this much of its own time. */
  LONGEST_PERIOD = 8192,
  LEASE_FACTOR = 4,
};

static int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }

static int64_t larger(int64_t a, int64_t b) { return a > b ? a : b; }

static int64_t sample_ns(void) { return SAMPLE_NS * pollyufc_state.thrift; }

static bool sizes_equal(const struct pollyufc_region_info *region, const int64_t *a,
                        const int64_t *b) {
  return !memcmp(a, b, region->size_count * sizeof *a);
}

static void history_note_values(struct pollyufc_history *history, const int64_t *values) {
  const struct pollyufc_region_info *region = history->region;
  memcpy(history->values, values, (region->size_count + region->address_count) * sizeof *values);
  history->has_values = true;
}

/* The DRAM traffic since the phase last ran. Code without an estimate is taken to stream. */
static double history_passed_bytes(const struct pollyufc_thread *thread,
                                   const struct pollyufc_history *history, int64_t now_ns) {
  const struct pollyufc_machine *machine = history->region->machine;
  int64_t unmodelled_ns = now_ns - thread->modelled_ns - history->unmodelled_ns -
                          history->skipped * history->typical_ns;
  return thread->traffic_bytes - history->traffic_bytes +
         (double)larger(unmodelled_ns, 0) * 1e-9 *
             pollyufc_roof_bytes_per_second(machine, history->threads, machine->uncore_max_khz);
}

/* An array is warm if the last entry had the same sizes and the same address for it, and what has
 * run since has not flushed the caches. */
static uint64_t history_warm_arrays(const struct pollyufc_thread *thread,
                                    const struct pollyufc_history *history, const int64_t *values,
                                    int64_t now_ns) {
  const struct pollyufc_region_info *region = history->region;
  const struct pollyufc_hierarchy *caches = &region->machine->hierarchy;
  if (!history->has_values || !sizes_equal(region, values, history->values) ||
      history_passed_bytes(thread, history, now_ns) > caches->levels[caches->level_count - 1].bytes)
    return 0;
  uint64_t warm = 0;
  for (unsigned array = 0; array < region->address_count; array++) {
    int64_t address = values[region->size_count + array];
    warm |= (uint64_t)(address && address == history->values[region->size_count + array]) << array;
  }
  return warm;
}

static void key_fill(struct pollyufc_region_key *key, const struct pollyufc_thread *thread,
                     const struct pollyufc_history *history, const struct pollyufc_entry *entry,
                     int64_t now_ns) {
  key->operations =
      history->operations > 0 && sizes_equal(history->region, entry->values, history->timed_sizes)
          ? history->operations
          : pollyufc_region_bound_operations(history->region, entry->values);
  key->threads = entry->threads ? entry->threads : 1;
  key->copies = pollyufc_region_copies(history->region, key->threads);
  key->warm_arrays = history_warm_arrays(thread, history, entry->values, now_ns);
  memcpy(key->sizes, entry->values, history->region->size_count * sizeof *key->sizes);
}

static void history_note_entry(struct pollyufc_history *history,
                               const struct pollyufc_entry *entry) {
  history_note_values(history, entry->values);
  if (entry->threads == history->threads &&
      sizes_equal(history->region, entry->values, history->timed_sizes))
    return;
  history->recent_ns[0] = history->recent_ns[1] = -1;
  history->threads = entry->threads;
  memcpy(history->timed_sizes, entry->values, history->region->size_count * sizeof *entry->values);
}

/* Whether the execution joins those that are mostly skipped: because its bound is small, or because
 * the same sizes have twice been seen to be quick. */
static bool history_admit(struct pollyufc_history *history, const struct pollyufc_region_key *key) {
  if (key->operations < POLLYUFC_SHORT_OPERATIONS)
    return pollyufc_short_sizes_admit(&history->short_sizes, history->region, key->sizes);
  bool is_quick =
      history->recent_ns[1] >= 0 && history->recent_ns[0] + history->recent_ns[1] < sample_ns() / 2;
  if (is_quick)
    pollyufc_short_sizes_set(&history->short_sizes, key->sizes, history->region->size_count);
  return is_quick;
}

/* The entry before a timed one only leaves its addresses, to tell warm from cold. */
static bool history_prime(struct pollyufc_history *history, const int64_t *values) {
  history->is_primed = history->period > 1 && !history->is_primed;
  if (history->is_primed) {
    history_note_values(history, values);
    history->skipped++;
  }
  return history->is_primed;
}

/* The next period. It starts small, and is jittered so that it cannot fall into step with a cycle
 * of sizes. */
static void history_adapt_period(struct pollyufc_thread *thread, struct pollyufc_history *history,
                                 int64_t elapsed_ns) {
  history->typical_ns += (smaller(elapsed_ns, 2 * sample_ns()) - history->typical_ns) / 4;
  thread->random = thread->random * 1664525 + 1013904223;
  int64_t period = smaller(sample_ns() / (history->typical_ns + 1), LONGEST_PERIOD);
  period = period * (192 + (thread->random >> 25)) / 256;
  history->period = elapsed_ns > sample_ns() ? 1 : smaller(period, 2 * history->period) + 1;
}

static int64_t execution_predicted_ns(const struct pollyufc_timed_execution *execution) {
  const struct pollyufc_match *match = &execution->match;
  return match->estimate ? (int64_t)fmin(match->estimate->seconds * match->scale * 1e9, 1e17) : 0;
}

/* By the shorter of the last two times, since one may hold a page fault or a preemption. The model
 * stands in for those that are missing. A region may run only once, and for longer than the model
 * says, so it has the benefit of the doubt while it is new and there is no mix to join. */
static void execution_judge_length(const struct pollyufc_thread *thread,
                                   struct pollyufc_timed_execution *execution) {
  bool is_new = execution->history->timed_count < 2 && !thread->mix.cap_khz;
  int64_t predicted_ns = execution_predicted_ns(execution) * (is_new ? LEASE_FACTOR : 1);
  const int64_t *recent_ns = execution->history->recent_ns;
  execution->expected_ns = smaller(recent_ns[0] < 0 ? predicted_ns : recent_ns[0],
                                   recent_ns[1] < 0 ? predicted_ns : recent_ns[1]);
  execution->is_long =
      pollyufc_change_pays(execution->region->machine, execution->expected_ns * 1e-9);
}

/* Code that the plugin did not compile can leave a region without a word. So a request lapses once
 * the execution has lasted far longer than either the model or the clock expects. */
static int64_t execution_lease_ns(const struct pollyufc_timed_execution *execution) {
  const int64_t *recent_ns = execution->history->recent_ns;
  return POLLYUFC_SECOND + LEASE_FACTOR * larger(execution_predicted_ns(execution),
                                                 larger(recent_ns[0], recent_ns[1]));
}

/* The model is asked only if its estimate can change the cap. */
static void execution_estimate(struct pollyufc_thread *thread,
                               struct pollyufc_timed_execution *execution, int64_t now_ns) {
  bool is_dense = thread->mix.is_dense || thread->mix.cap_khz;
  execution_judge_length(thread, execution);
  if (execution->region->may_cap &&
      (is_dense || execution->key.operations >= POLLYUFC_SHORT_OPERATIONS || execution->is_long)) {
    struct pollyufc_match *match = &execution->history->match;
    pollyufc_match_update(match, execution->region, &execution->key, POLLYUFC_FOR_CHOICE, now_ns);
    execution->match = pollyufc_match_copy(match);
    execution_judge_length(thread, execution);
  }
}

/* A short execution keeps one cap to its end. */
static void interval_start(struct pollyufc_thread *thread,
                           struct pollyufc_timed_execution *execution, unsigned phase,
                           int64_t now_ns) {
  const struct pollyufc_region_estimate *estimate = execution->match.estimate;
  execution->interval = (struct pollyufc_interval){
      .phase = phase,
      .quiet_phases =
          execution->is_long && estimate ? estimate->phases[phase].stage_phases : UINT32_MAX,
      .start_ns = now_ns,
      .loop = pollyufc_loop_start(execution->interval.loop.stride,
                                  pollyufc_history_usual_ns(execution->history), now_ns),
      .lease_end_ns = now_ns + execution_lease_ns(execution)};
  pollyufc_shares_begin_delay(thread, now_ns);
  pollyufc_choice_start(thread, execution, now_ns);
  execution->interval.start_ns = pollyufc_clock_now_ns();
  thread->waited_ns += execution->interval.start_ns - now_ns;
  pollyufc_shares_end_delay(thread, execution->interval.start_ns);
  execution->interval.counted_seconds = pollyufc_thread_counted_seconds(thread);
}

/* The entries that a sample stands for cannot together have taken longer than has passed, which
 * keeps a preempted one from counting a thousand times. */
static void interval_stop(struct pollyufc_thread *thread,
                          struct pollyufc_timed_execution *execution, int64_t now_ns,
                          bool is_last) {
  struct pollyufc_interval *interval = &execution->interval;
  POLLYUFC_ASSERT(interval->phase < execution->region->phase_count && execution->weight > 0);
  interval->end_ns = now_ns;
  interval->is_last = is_last;
  interval->seconds = (now_ns - interval->start_ns) * 1e-9;
  if (execution->weight > 1)
    interval->seconds = fmin(interval->seconds,
                             (now_ns - execution->history->sampled_ns) * 1e-9 / execution->weight);
  if (!execution->match.estimate)
    return;
  thread->traffic_bytes +=
      pollyufc_interval_figures(execution, &execution->match).dram_bytes * execution->weight;
  thread->modelled_ns += (int64_t)(interval->seconds * 1e9 * execution->weight);
}

static void execution_learn(struct pollyufc_thread *thread,
                            const struct pollyufc_timed_execution *execution) {
  struct pollyufc_history *history = execution->history;
  pollyufc_choice_learn(thread, execution);
  history->timed_count++;
  history->recent_ns[1] = history->recent_ns[0];
  history->recent_ns[0] = execution->interval.end_ns - execution->start_ns;
  if (execution->is_sample)
    history_adapt_period(thread, history, history->recent_ns[0]);
}

void pollyufc_executions_end(unsigned depth, bool is_whole) {
  struct pollyufc_thread *thread = pollyufc_this_thread;
  int64_t now_ns = pollyufc_clock_now_ns();
  for (unsigned top = thread->depth; top-- > depth;) {
    struct pollyufc_timed_execution *execution = &thread->executions[top];
    thread->depth = top;
    pollyufc_shares_note_inside(thread, top > 0, now_ns);
    pollyufc_shares_begin_delay(thread, now_ns);
    interval_stop(thread, execution, now_ns, true);
    if (is_whole && top == depth)
      execution_learn(thread, execution);
    if (!top)
      pollyufc_marks_resume(thread, (execution->weight - 1) * execution->interval.seconds, now_ns);
    pollyufc_choice_resume(thread, now_ns);
    pollyufc_trace_note_interval(thread, execution);
    execution->history->traffic_bytes = thread->traffic_bytes;
    execution->history->unmodelled_ns = now_ns - thread->modelled_ns;
    if (execution->is_sample)
      execution->history->sampled_ns = now_ns;
    pollyufc_match_release(&execution->match);
  }
  if (pollyufc_state.is_tracing) {
    int64_t end_ns = pollyufc_clock_now_ns();
    thread->waited_ns += end_ns - now_ns;
    pollyufc_shares_end_delay(thread, end_ns);
  }
}

/* Ends the executions that are known to have been left: the stack has unwound to them. A marked
 * region may be begun in a helper that returns, so that holds for it only when it is begun again,
 * or when its lease is over and its room is needed. */
static void executions_end_dead(struct pollyufc_thread *thread,
                                const struct pollyufc_region_info *entered, uintptr_t stack,
                                int64_t now_ns) {
  for (unsigned depth = 0; depth < thread->depth; depth++) {
    const struct pollyufc_timed_execution *execution = &thread->executions[depth];
    if (stack >= execution->stack &&
        (execution->region->source != POLLYUFC_SOURCE_MARKED || execution->region == entered))
      pollyufc_executions_end(depth, false);
  }
  if (thread->depth == POLLYUFC_MAX_NESTING &&
      thread->executions[thread->depth - 1].interval.lease_end_ns <= now_ns)
    pollyufc_executions_end(thread->depth - 1, false);
}

/* A marked region may yet be ended, so it only loses its cap. */
void pollyufc_executions_unwind(uintptr_t stack) {
  struct pollyufc_thread *thread = pollyufc_this_thread;
  int64_t now_ns = pollyufc_clock_now_ns();
  for (unsigned depth = thread->depth; depth > 0 && stack >= thread->executions[depth - 1].stack;
       depth--)
    thread->executions[depth - 1].interval.lease_end_ns = now_ns;
  executions_end_dead(thread, NULL, stack, now_ns);
  pollyufc_marks_unwind(stack);
  pollyufc_choice_resume(thread, now_ns);
}

static void thread_prepare(void *region) {
  pollyufc_thread_prepare(region);
  const struct pollyufc_region_info *info = region;
  pollyufc_trace_note_machine(info->machine, info->may_cap);
  pollyufc_choice_prepare(region);
}

/* NULL without memory. */
static struct pollyufc_history *history_get(struct pollyufc_region_info *region, unsigned phase) {
  struct pollyufc_history *history = pollyufc_thread_history(pollyufc_this_thread, region, phase);
  if (history && history->is_counted)
    return history;
  pollyufc_slow_path(thread_prepare, region);
  return pollyufc_thread_history(pollyufc_this_thread, region, phase);
}

static uint64_t execution_push(struct pollyufc_thread *thread, struct pollyufc_history *history,
                               const struct pollyufc_entry *entry, bool is_known_short,
                               int64_t now_ns) {
  unsigned depth = thread->depth;
  struct pollyufc_timed_execution *execution = &thread->executions[depth];
  if (!depth)
    pollyufc_marks_pause(thread, now_ns);
  execution->history = history;
  execution->interval.loop.stride = 1;
  execution->region = history->region;
  execution->stack = entry->stack;
  execution->serial = ++thread->serial;
  execution->match = (struct pollyufc_match){0};
  memset(execution->visits, 0, history->region->phase_count * sizeof *execution->visits);
  key_fill(&execution->key, thread, history, entry, now_ns);
  history->operations = 0;
  history_note_entry(history, entry);
  history->operations = execution->key.operations;
  execution->is_sample = is_known_short || history_admit(history, &execution->key);
  execution->weight = 1 + (execution->is_sample ? atomic_exchange(&history->skipped, 0) : 0);
  execution_estimate(thread, execution, now_ns);
  interval_start(thread, execution, entry->phase, now_ns);
  execution->start_ns = execution->interval.start_ns;
  pollyufc_shares_note_inside(thread, true, execution->start_ns);
  atomic_signal_fence(memory_order_seq_cst);
  thread->depth = depth + 1;
  return execution->serial;
}

/* Whether the work of a library call is in the figures of a region around it: one that was marked
 * with figures, or a nest that copies. */
static bool call_is_covered(const struct pollyufc_thread *thread,
                            const struct pollyufc_region_info *region, int64_t now_ns) {
  for (unsigned depth = 0; region->source == POLLYUFC_SOURCE_LIBRARY && depth < thread->depth;
       depth++) {
    const struct pollyufc_timed_execution *outer = &thread->executions[depth];
    if (outer->interval.lease_end_ns > now_ns &&
        (outer->region->source == POLLYUFC_SOURCE_MARKED
             ? outer->key.operations > 0
             : outer->region->summary && region->routine.family == POLLYUFC_FAMILY_STRING))
      return true;
  }
  return false;
}

uint64_t pollyufc_execution_begin(struct pollyufc_region_info *region,
                                  const struct pollyufc_entry *entry) {
  if (pollyufc_open_calls_hold(pollyufc_open_calls()->work, entry->stack))
    return 0;
  struct pollyufc_history *history = history_get(region, entry->phase);
  if (!history)
    return 0;
  struct pollyufc_thread *thread = pollyufc_this_thread;
  bool is_known_short =
      history->short_sizes.is_set &&
      pollyufc_short_sizes_holds(&history->short_sizes, entry->values, region->size_count);
  if (is_known_short && entry->threads == history->threads && history_prime(history, entry->values))
    return 0;
  int64_t now_ns = pollyufc_clock_now_ns();
  executions_end_dead(thread, region, entry->stack, now_ns);
  if (thread->depth == POLLYUFC_MAX_NESTING || call_is_covered(thread, region, now_ns))
    return 0;
  return execution_push(thread, history, entry, is_known_short, now_ns);
}

/* The phase of an enter is visited even if no switch says so. */
void pollyufc_execution_switch(uint32_t phase) {
  struct pollyufc_thread *thread = pollyufc_this_thread;
  if (!thread->depth)
    return;
  struct pollyufc_timed_execution *execution = &thread->executions[thread->depth - 1];
  uint64_t *visits = &execution->visits[execution->interval.phase].now;
  *visits += !*visits;
  int64_t now_ns = pollyufc_clock_now_ns();
  interval_stop(thread, execution, now_ns, false);
  pollyufc_choice_learn(thread, execution);
  pollyufc_trace_note_interval(thread, execution);
  for (unsigned i = 0; i < execution->region->phase_count; i++) {
    execution->visits[i].earlier += execution->visits[i].now;
    execution->visits[i].now = i == phase;
  }
  interval_start(thread, execution, phase, now_ns);
}

/* A loop that reports has not been left, so its lease starts anew. */
int64_t pollyufc_execution_report(struct pollyufc_timed_execution *execution) {
  struct pollyufc_interval *interval = &execution->interval;
  int64_t now_ns = pollyufc_clock_now_ns();
  if (pollyufc_loop_report(&interval->loop, true, now_ns)) {
    interval->lease_end_ns = now_ns + execution_lease_ns(execution);
    pollyufc_choice_turn(pollyufc_this_thread, execution, now_ns);
  }
  return interval->loop.stride;
}
