#include "client/choice.h"

#include "client/link.h"
#include "client/state.h"
#include "client/trace.h"
#include "support/clock.h"

/* An interval this long ran mostly under the limit that was in force at its end. */
enum { SETTLED_NS = 20 * POLLYUFC_MS };

static atomic_bool link_was_tried;

/* Put off until a cap is wanted, so that a program with a few short regions starts no governor. */
static void link_open(void *data) {
  const struct pollyufc_machine *machine = data;
  enum pollyufc_backend_kind backend = pollyufc_state.settings.backend;
  struct pollyufc_error error;
  if (!link_was_tried && pollyufc_state.has_device && pollyufc_system_calls_recount() &&
      !pollyufc_link_open(backend, machine->uncore_min_khz, machine->uncore_max_khz, &error)) {
    pollyufc_trace_note_obstacle(&error);
    if (pollyufc_link_blames_folder(backend, &error))
      pollyufc_warn("%s; running uncapped", error.message);
    pollyufc_on = pollyufc_state.is_tracing;
  }
  link_was_tried = true;
}

static void link_tend(void *unused) {
  (void)unused;
  struct pollyufc_error error;
  if (!pollyufc_link_tend(&error))
    pollyufc_trace_note_obstacle(&error);
}

/* A rank does not wait: the governor needs its CPUs to see that the job covers a domain. */
void pollyufc_choice_prepare(const struct pollyufc_region_info *region) {
  if (region->may_cap && pollyufc_state.settings.node_ranks > 1)
    link_open((void *)region->machine);
}

/* NULL withdraws the thread's request. */
static void request_post(const struct pollyufc_timed_execution *execution) {
  if (execution && !link_was_tried)
    pollyufc_slow_path(link_open, (void *)execution->region->machine);
  if (execution
          ? pollyufc_link_request(execution->interval.request_khz, execution->interval.lease_end_ns)
          : pollyufc_link_release())
    pollyufc_slow_path(link_tend, NULL);
}

static struct pollyufc_phase_estimate *stage_of(const struct pollyufc_timed_execution *execution) {
  struct pollyufc_phase_estimate *phases = execution->match.estimate->phases;
  return &phases[phases[execution->interval.phase].stage];
}

/* The phase whose guard the caller now holds, or NULL if the interval is not guarded. A thread that
 * finds the guard taken goes without it. */
static struct pollyufc_phase_estimate *
guard_take(const struct pollyufc_timed_execution *execution) {
  if (!pollyufc_state.settings.guard || execution->match.fit != POLLYUFC_FIT_EXACT ||
      execution->region->fixed_cap_khz ||
      stage_of(execution)->cap_khz >= execution->region->machine->uncore_max_khz)
    return NULL;
  struct pollyufc_phase_estimate *phase =
      &execution->match.estimate->phases[execution->interval.phase];
  return atomic_exchange(&phase->guard_is_taken, true) ? NULL : phase;
}

static void guard_give(struct pollyufc_phase_estimate *phase) {
  atomic_store_explicit(&phase->guard_is_taken, false, memory_order_release);
}

static bool interval_is_probe(const struct pollyufc_timed_execution *execution, int64_t now_ns) {
  struct pollyufc_phase_estimate *phase = guard_take(execution);
  if (!phase)
    return false;
  bool is_probe = pollyufc_guard_wants_probe(&phase->guard, now_ns);
  guard_give(phase);
  return is_probe;
}

/* Without a fitting estimate an interval wants the full frequency. An unknown CPU's range is a
 * guess, so there a fixed cap is passed on as it is. */
static uint32_t interval_wanted_khz(const struct pollyufc_timed_execution *execution,
                                    int64_t now_ns) {
  const struct pollyufc_machine *machine = execution->region->machine;
  uint32_t cap_khz = execution->region->fixed_cap_khz;
  if (!cap_khz &&
      (execution->match.fit == POLLYUFC_FIT_FAR || interval_is_probe(execution, now_ns)))
    return POLLYUFC_NO_CAP;
  if (!cap_khz)
    cap_khz = stage_of(execution)->cap_khz;
  return cap_khz < machine->uncore_max_khz || machine->uncalibrated ? cap_khz : POLLYUFC_NO_CAP;
}

/* The innermost of a thread's outer `depth` executions whose request stands, or NULL. */
static const struct pollyufc_timed_execution *requester_find(const struct pollyufc_thread *thread,
                                                             unsigned depth, int64_t now_ns) {
  while (depth-- > 0) {
    const struct pollyufc_interval *interval = &thread->executions[depth].interval;
    if (interval->request_khz && interval->lease_end_ns > now_ns)
      return &thread->executions[depth];
  }
  return NULL;
}

/* A short execution leaves the request of a region around it alone. */
void pollyufc_choice_start(struct pollyufc_thread *thread,
                           struct pollyufc_timed_execution *execution, int64_t now_ns) {
  struct pollyufc_interval *interval = &execution->interval;
  const struct pollyufc_timed_execution *outer =
      requester_find(thread, execution - thread->executions, now_ns);
  if (execution->region->may_cap && execution->is_long)
    interval->request_khz = interval_wanted_khz(execution, now_ns);
  else if (execution->region->may_cap && thread->duty_cycle.is_dense && !outer)
    interval->request_khz =
        pollyufc_duty_cycle_share_cap(&thread->duty_cycle, interval_wanted_khz(execution, now_ns));
  if (interval->request_khz)
    request_post(execution);
  interval->standing_khz =
      interval->request_khz || !outer ? interval->request_khz : outer->interval.request_khz;
  interval->applied_khz = pollyufc_link_applied_khz();
}

void pollyufc_choice_resume(const struct pollyufc_thread *thread, int64_t now_ns) {
  request_post(requester_find(thread, thread->depth, now_ns));
}

/* Gives the guard a time under `cap_khz`, or under no cap for 0. */
static struct pollyufc_guard_verdict guard_feed(struct pollyufc_guard *guard,
                                                const struct pollyufc_region_info *region,
                                                uint32_t cap_khz, double seconds) {
  struct pollyufc_guard_limits limits = {region->policy.max_slowdown_percent,
                                         region->machine->uncore_max_khz,
                                         region->machine->uncore_step_khz};
  return pollyufc_guard_record(guard, limits, cap_khz, seconds);
}

/* A time counts for the limit that was really in force, which a neighbour or an operator may have
 * kept above the request. The simulated device obeys at once, and stretches the clock. */
static struct pollyufc_guard_verdict guard_judge(struct pollyufc_guard *guard,
                                                 const struct pollyufc_timed_execution *execution) {
  const struct pollyufc_interval *interval = &execution->interval;
  if (pollyufc_state_is_simulated()) {
    uint32_t cap_khz = interval->request_khz == POLLYUFC_NO_CAP ? 0 : interval->request_khz;
    struct pollyufc_effect effect = pollyufc_curve_simulate(
        execution->region->machine, execution->match.estimate, interval->phase, cap_khz);
    return guard_feed(guard, execution->region, cap_khz, interval->seconds * effect.time_ratio);
  }
  int64_t elapsed_ns = interval->end_ns - interval->start_ns;
  uint32_t applied_khz = pollyufc_link_applied_khz();
  if (applied_khz != interval->applied_khz && elapsed_ns < SETTLED_NS)
    return (struct pollyufc_guard_verdict){0};
  return guard_feed(guard, execution->region, applied_khz, elapsed_ns * 1e-9);
}

void pollyufc_choice_learn(struct pollyufc_thread *thread,
                           const struct pollyufc_timed_execution *execution) {
  const struct pollyufc_interval *interval = &execution->interval;
  if (!execution->is_long)
    pollyufc_duty_cycle_add(&thread->duty_cycle, interval->seconds, execution->weight);
  bool kept_request = interval->request_khz && interval->end_ns < interval->lease_end_ns;
  struct pollyufc_phase_estimate *phase = kept_request ? guard_take(execution) : NULL;
  if (!phase)
    return;
  uint32_t from_khz = stage_of(execution)->cap_khz;
  struct pollyufc_guard_verdict verdict = guard_judge(&phase->guard, execution);
  guard_give(phase);
  if (verdict.raised_khz <= from_khz)
    return;
  stage_of(execution)->cap_khz = verdict.raised_khz;
  pollyufc_trace_note_raise(execution, from_khz, verdict);
}
