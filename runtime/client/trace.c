#include "client/trace.h"

#include "client/link.h"
#include "client/shares.h"
#include "client/state.h"
#include "client/trace_event.h"
#include "client/trace_file.h"
#include "support/clock.h"

#include <math.h>

enum { UNMERGED_EVENTS = 256, EVENTS_PER_DOUBLING = 2048 };

static const double LEAST_MARK_SECONDS = 0.001;

/* A thread's aggregates are IN_USE while it adds to them, and CLOSED once the process exits. */
enum { IN_USE = 1, CLOSED = 2 };

static struct {
  const struct pollyufc_machine *machine;
  bool may_cap; /* Any region so far. */
  bool has_obstacle;
  struct pollyufc_error obstacle;
  _Atomic uint64_t ended_threads;
  unsigned generation; /* Forks since the start. */
} trace;

/* Why the process has had no cap, or NULL if nothing stands in the way. */
static const char *obstacle_find(void) {
  if (!trace.machine || !trace.may_cap)
    return trace.machine ? "there is no profile for this CPU" : "the program entered no region";
  if (pollyufc_link_next_change(&(uint32_t){0}, &(struct pollyufc_link_change){0}))
    return NULL;
  if (trace.has_obstacle)
    return trace.obstacle.message;
  enum pollyufc_verdict verdict = pollyufc_link_verdict();
  bool is_refusal = verdict != POLLYUFC_VERDICT_IDLE && verdict != POLLYUFC_VERDICT_GRANTED;
  return is_refusal ? pollyufc_verdict_text(verdict) : NULL;
}

/* A forked child that enters no region leaves no file. */
static void trace_write(bool is_complete) {
  if (!trace.generation || pollyufc_events_count())
    pollyufc_events_write(
        (struct pollyufc_trace_header){trace.machine, obstacle_find(), is_complete});
}

bool pollyufc_trace_start(const struct pollyufc_error *obstacle, struct pollyufc_error *error) {
  const struct pollyufc_settings *settings = &pollyufc_state.settings;
  struct pollyufc_error cause;
  if (!pollyufc_trace_file_open(settings->trace, settings->rank, &cause))
    return pollyufc_fail(error, "POLLYUFC_TRACE: %.480s", cause.message);
  pollyufc_state.is_tracing = true;
  pollyufc_events_reset();
  pollyufc_shares_reset();
  trace.generation = 0;
  pollyufc_trace_note_obstacle(obstacle);
  return true;
}

void pollyufc_trace_discard(void) {
  pollyufc_trace_file_close(true);
  pollyufc_state.is_tracing = false;
}

void pollyufc_trace_note_machine(const struct pollyufc_machine *machine, bool may_cap) {
  if (!pollyufc_state.is_tracing || (trace.machine && (trace.may_cap || !may_cap)))
    return;
  trace.machine = machine;
  trace.may_cap = may_cap;
  pollyufc_shares_note_machine(machine);
  trace_write(false);
}

void pollyufc_trace_note_obstacle(const struct pollyufc_error *obstacle) {
  if (!pollyufc_state.is_tracing)
    return;
  trace.has_obstacle = obstacle != NULL;
  if (obstacle)
    trace.obstacle = *obstacle;
  trace_write(false);
}

/* The time over which executions are merged. It doubles as events add up, and grows with the
 * threads that come and go, so a trace grows only with the logarithm of either. */
static int64_t trace_grain_ns(void) {
  uint64_t count = pollyufc_events_count(), doublings = count / EVENTS_PER_DOUBLING;
  if (count < UNMERGED_EVENTS)
    return 0;
  uint64_t factor = 1 + trace.ended_threads / UNMERGED_EVENTS;
  return (int64_t)fmin(ldexp((double)factor * POLLYUFC_MS, (int)doublings), 1e18);
}

/* A fork may interrupt a thread as it adds, so the parent's are dropped only at their next use. */
static void aggregates_drop_inherited(struct pollyufc_aggregates *aggregates) {
  if (aggregates->generation == trace.generation)
    return;
  pollyufc_aggregates_take(aggregates);
  aggregates->generation = trace.generation;
  aggregates->merged_track = 0;
  aggregates->written_ns = 0;
}

static bool aggregates_open(struct pollyufc_aggregates *aggregates) {
  if (atomic_fetch_or(&aggregates->access, IN_USE) & CLOSED)
    return false;
  aggregates_drop_inherited(aggregates);
  return true;
}

static void aggregates_write(void *aggregates) {
  aggregates_drop_inherited(aggregates);
  pollyufc_events_add_aggregates(aggregates);
  trace_write(false);
}

/* The choice's estimate, unless the trace's own fits better. */
static const struct pollyufc_match *match_find(const struct pollyufc_timed_execution *execution) {
  struct pollyufc_match *own = &execution->history->aggregate.match;
  if (execution->match.fit == POLLYUFC_FIT_EXACT)
    return &execution->match;
  pollyufc_match_update(own, execution->region, &execution->key, POLLYUFC_FOR_TRACE,
                        execution->interval.end_ns);
  return own->fit >= execution->match.fit && own->estimate ? own : &execution->match;
}

/* Why the limit in force was not the one asked for. A cap of 0 is none. */
static const char *difference_reason(uint32_t request_khz, uint32_t applied_khz) {
  if (request_khz == applied_khz)
    return NULL;
  if (applied_khz && (!request_khz || applied_khz < request_khz))
    return "an earlier or lower limit stood";
  if (applied_khz)
    return "a higher request, or the device's floor or step, set the limit";
  if (trace.has_obstacle)
    return trace.obstacle.message;
  enum pollyufc_verdict verdict = pollyufc_link_verdict();
  return verdict != POLLYUFC_VERDICT_IDLE && verdict != POLLYUFC_VERDICT_GRANTED
             ? pollyufc_verdict_text(verdict)
             : "the request had not stood for long enough";
}

/* On a real device the best that is known of the truth is the curve that chose the cap. */
static void observation_add_limits(struct pollyufc_observation *seen,
                                   const struct pollyufc_timed_execution *execution,
                                   const struct pollyufc_region_estimate *estimate) {
  const struct pollyufc_interval *interval = &execution->interval;
  const struct pollyufc_cost_curve *truth = pollyufc_shares_outside_truth();
  if (estimate && estimate->truths && estimate->truths[interval->phase].joules[0] > 0)
    truth = &estimate->truths[interval->phase];
  struct pollyufc_cost_curve corrected;
  if (!pollyufc_state_is_simulated() && execution->match.estimate) {
    pollyufc_cost_curve_init(&corrected, execution->region->machine);
    pollyufc_curve_add(&corrected, execution->match.estimate->phases[interval->phase].curve,
                       POLLYUFC_LIKELY, 1);
    truth = corrected.joules[0] > 0 ? &corrected : truth;
  }
  struct pollyufc_exposure cost = {0};
  pollyufc_exposure_add(&cost, truth, interval->start_ns, interval->end_ns, interval->seconds);
  seen->amounts.effect = cost.effect;
  seen->applied_khz = cost.applied_khz;
  seen->reason = difference_reason(
      interval->standing_khz == POLLYUFC_NO_CAP ? 0 : interval->standing_khz, cost.applied_khz);
}

static struct pollyufc_observation
observation_make(const struct pollyufc_thread *thread,
                 const struct pollyufc_timed_execution *execution) {
  const struct pollyufc_interval *interval = &execution->interval;
  const struct pollyufc_match *match = match_find(execution);
  struct pollyufc_observation seen = {
      .start_ns = interval->start_ns,
      .end_ns = interval->end_ns,
      .amounts = {.seconds = interval->seconds,
                  .predicted = pollyufc_interval_figures(execution, match)},
      .thread_id = thread->id,
      .threads = execution->key.threads,
      .request_khz = interval->standing_khz,
      .request_end_ns =
          thread->depth || !thread->request.khz ? interval->end_ns : thread->request.until_ns,
      .is_scaled = match->fit != POLLYUFC_FIT_EXACT,
  };
  if (match->estimate) {
    const struct pollyufc_phase_estimate *phase = &match->estimate->phases[interval->phase];
    seen.model_cap_khz = phase->model_cap_khz;
    seen.bound = phase->compute_bound ? "compute" : "bandwidth";
    seen.is_warm = match->estimate->key.warm_arrays != 0;
  }
  observation_add_limits(&seen, execution, match->estimate);
  return seen;
}

/* An interval of a grain or more gets an event of its own. Closes the aggregates. */
static void observation_note(struct pollyufc_aggregates *aggregates,
                             struct pollyufc_aggregate *aggregate,
                             const struct pollyufc_observation *seen, const int64_t *sizes,
                             uint32_t count) {
  int64_t grain_ns = trace_grain_ns();
  if (aggregate->is_waiting && seen->end_ns - seen->start_ns >= grain_ns)
    pollyufc_slow_path(aggregates_write, aggregates);
  pollyufc_aggregate_add(aggregates, aggregate, seen, sizes, count);
  if (seen->end_ns - aggregates->written_ns >= grain_ns) {
    aggregates->written_ns = seen->end_ns;
    pollyufc_slow_path(aggregates_write, aggregates);
  }
  aggregates->access &= ~IN_USE;
}

void pollyufc_trace_note_interval(struct pollyufc_thread *thread,
                                  const struct pollyufc_timed_execution *execution) {
  if (!pollyufc_state.is_tracing)
    return;
  struct pollyufc_aggregates *aggregates = &thread->aggregates;
  struct pollyufc_history *history =
      pollyufc_thread_history(thread, execution->region, execution->interval.phase);
  if (!history || !aggregates_open(aggregates))
    return;
  struct pollyufc_observation seen = observation_make(thread, execution);
  pollyufc_shares_note_interval(thread, execution, &seen.amounts);
  observation_note(aggregates, &history->aggregate, &seen, execution->key.sizes, execution->weight);
}

/* A mark that only wraps others gets no event. */
void pollyufc_trace_note_mark(struct pollyufc_thread *thread, const struct pollyufc_open_mark *mark,
                              int64_t start_ns, int64_t end_ns, bool goes_on) {
  if (!pollyufc_state.is_tracing || !pollyufc_state.settings.learn)
    return;
  pollyufc_shares_note_mark(mark);
  struct pollyufc_history *history = mark->history;
  if (history->mark.seconds < LEAST_MARK_SECONDS || !aggregates_open(&thread->aggregates))
    return;
  uint32_t request_khz = mark->is_alone ? mark->request_khz : thread->request.khz;
  struct pollyufc_observation seen = {
      .start_ns = start_ns,
      .end_ns = end_ns,
      .amounts = {mark->span.seconds, {NAN, NAN, NAN, NAN}, mark->span.effect},
      .thread_id = thread->id,
      .threads = mark->threads,
      .request_khz = request_khz,
      .applied_khz = mark->span.applied_khz,
      .reason = difference_reason(request_khz == POLLYUFC_NO_CAP ? 0 : request_khz,
                                  mark->span.applied_khz),
      .request_end_ns = end_ns,
      .goes_on = goes_on,
      .is_scattered = mark->is_scattered,
  };
  pollyufc_shares_begin_delay(thread, end_ns);
  observation_note(&thread->aggregates, &history->aggregate, &seen, history->timed_sizes, 1);
  int64_t now_ns = pollyufc_clock_now_ns();
  thread->waited_ns += now_ns - end_ns;
  pollyufc_shares_end_delay(thread, now_ns);
}

static void raise_write(void *raise) {
  pollyufc_events_add_raise(raise);
  trace_write(false);
}

void pollyufc_trace_note_raise(const struct pollyufc_region_info *region,
                               const struct pollyufc_region_curve *curve, uint32_t from_khz,
                               int64_t now_ns) {
  struct pollyufc_raise raise = {
      region,   curve->phase,   now_ns,
      from_khz, curve->cap_khz, 100 * (pollyufc_curve_ratio(curve, POLLYUFC_LIKELY, from_khz) - 1)};
  if (pollyufc_state.is_tracing)
    pollyufc_slow_path(raise_write, &raise);
}

/* Accounts for the entries since each history's last timed one. */
static void thread_add_skipped(struct pollyufc_thread *thread) {
  for (uint32_t i = 0; i < thread->history_capacity; i++)
    if (thread->histories[i])
      pollyufc_aggregate_repeat(&thread->aggregates, &thread->histories[i]->aggregate,
                                atomic_exchange(&thread->histories[i]->skipped, 0));
}

/* Once events are merged, what waits goes to the next thread with the rest of the state. So threads
 * that come and go add no events. */
void pollyufc_trace_note_thread_end(struct pollyufc_thread *thread) {
  if (!pollyufc_state.is_tracing || !aggregates_open(&thread->aggregates))
    return;
  trace.ended_threads++;
  thread_add_skipped(thread);
  if (thread->aggregates.newest && !trace_grain_ns())
    pollyufc_slow_path(aggregates_write, &thread->aggregates);
  thread->aggregates.access &= ~IN_USE;
}

void pollyufc_trace_after_fork(void) {
  if (!pollyufc_state.is_tracing)
    return;
  pollyufc_trace_file_after_fork();
  pollyufc_events_reset();
  pollyufc_shares_reset();
  trace.generation++;
  trace.ended_threads = 0;
  for (struct pollyufc_thread *thread = pollyufc_threads; thread; thread = thread->next) {
    if (thread != pollyufc_this_thread && !thread->has_ended)
      thread->aggregates.access = CLOSED;
    for (uint32_t i = 0; i < thread->history_capacity; i++)
      if (thread->histories[i])
        thread->histories[i]->skipped = 0;
  }
}

static void thread_add_rest(struct pollyufc_thread *thread) {
  aggregates_drop_inherited(&thread->aggregates);
  thread_add_skipped(thread);
  pollyufc_events_add_aggregates(&thread->aggregates);
}

/* Other threads go on, and keep what they have. The next execution takes `complete` back. */
void pollyufc_trace_flush(void *unused) {
  (void)unused;
  bool is_complete = !pollyufc_this_thread->depth;
  for (struct pollyufc_thread *thread = pollyufc_threads; thread; thread = thread->next) {
    if (thread->aggregates.access || (thread != pollyufc_this_thread && !thread->has_ended)) {
      is_complete &= thread->aggregates.access == CLOSED;
      continue;
    }
    thread_add_rest(thread);
    thread->aggregates.written_ns = 0;
  }
  pollyufc_events_add_totals();
  trace_write(is_complete);
}

/* A thread that is adding at this moment keeps what it has. A forked child that stops early leaves
 * a file even without events, so that it is known to be missing. */
void pollyufc_trace_finish(bool is_exit) {
  if (!pollyufc_state.is_tracing)
    return;
  bool is_complete = is_exit;
  for (struct pollyufc_thread *thread = pollyufc_threads; thread; thread = thread->next) {
    unsigned access = atomic_fetch_or(&thread->aggregates.access, CLOSED);
    is_complete &= access != IN_USE;
    if (!access)
      thread_add_rest(thread);
  }
  pollyufc_events_add_end();
  pollyufc_events_add_totals();
  const char *obstacle = is_exit || trace.machine
                             ? obstacle_find()
                             : "the program stopped the library, as for a seccomp filter";
  if (!is_exit || !trace.generation || pollyufc_events_count())
    pollyufc_events_write((struct pollyufc_trace_header){trace.machine, obstacle, is_complete});
  pollyufc_trace_file_close(false);
}
