#include "client/process.h"

#include "client/choice.h"
#include "client/execution.h"
#include "client/link.h"
#include "client/marks.h"
#include "client/state.h"
#include "client/trace.h"
#include "support/clock.h"

#include <unistd.h>

static _Atomic uint64_t settings_hash;
static atomic_bool is_active; /* There is something to cap or to trace. */
static atomic_bool has_started;

static bool settings_apply(struct pollyufc_error *error) {
  struct pollyufc_state *state = &pollyufc_state;
  state->has_device = false;
  if (!pollyufc_settings_read(&state->settings, error))
    return false;
  if (state->settings.backend == POLLYUFC_BACKEND_OFF)
    return true;
  struct pollyufc_error obstacle;
  bool has_device = pollyufc_link_is_possible(state->settings.backend, &obstacle);
  if (state->settings.trace && !pollyufc_trace_start(has_device ? NULL : &obstacle, error))
    return false;
  state->has_device = has_device;
  return true;
}

/* The clock usually takes some 30 ns. */
static int64_t thrift_measure(void) {
  enum { READS = 8, PLAIN_NS = 60, MOST = 64 };
  int64_t least_ns = (MOST - 1) * PLAIN_NS, last_ns = pollyufc_clock_now_ns();
  for (int i = 0; i < READS; i++) {
    int64_t now_ns = pollyufc_clock_now_ns();
    least_ns = pollyufc_clock_earlier(least_ns, now_ns - last_ns);
    last_ns = now_ns;
  }
  return 1 + least_ns / PLAIN_NS;
}

/* All that needs the system where there is no device. It is done at load, before the program can
 * change its folder or its user, or forbid system calls. */
static void process_configure(void *unused) {
  (void)unused;
  if (has_started)
    return;
  pollyufc_trace_discard();
  struct pollyufc_error error;
  if (!settings_apply(&error))
    pollyufc_warn("%s; running uncapped", error.message);
  is_active = pollyufc_state.has_device || pollyufc_state.is_tracing;
  pollyufc_state.thrift = is_active ? thrift_measure() : 1;
  if (is_active)
    pollyufc_system_calls_begin();
  settings_hash = pollyufc_settings_hash();
  if (!is_active || !pollyufc_state.settings.holds_cap)
    return;
  has_started = true;
  pollyufc_trace_note_machine(pollyufc_state_machine(NULL), true);
  pollyufc_choice_join(pollyufc_state_machine(NULL));
}

/* A program that clears its environment, as a service does, means nothing by it for us. */
static bool settings_have_changed(void) {
  uint64_t hash = pollyufc_settings_hash();
  return hash && hash != settings_hash;
}

static void process_reconfigure(void *unused) {
  if (settings_have_changed())
    process_configure(unused);
}

/* A program may set the variables itself, up to its first region. */
bool pollyufc_process_start(void) {
  if (!has_started && settings_have_changed())
    pollyufc_slow_path(process_reconfigure, NULL);
  has_started = true;
  if (!is_active)
    pollyufc_on = false;
  return pollyufc_is_on();
}

bool pollyufc_process_admits_mark(void) {
  return (is_active || (!has_started && settings_have_changed())) && pollyufc_process_start();
}

static void regions_end(void) {
  if (pollyufc_this_thread->depth)
    pollyufc_executions_end(0, false);
  pollyufc_marks_unwind(UINTPTR_MAX);
}

static void child_adopt(void) {
  if (pollyufc_this_thread->id)
    pollyufc_this_thread->id = getpid();
  pollyufc_link_after_fork();
  pollyufc_trace_after_fork();
  pollyufc_marks_after_fork();
}

static void thread_end_task(void *unused) {
  (void)unused;
  regions_end();
  pollyufc_link_end_thread();
  pollyufc_trace_note_thread_end(pollyufc_this_thread);
  pollyufc_thread_end();
}

/* The thread may have been cancelled anywhere, or have left from a signal handler. */
static void thread_end(void *unused) {
  pollyufc_call_abandon(UINTPTR_MAX);
  pollyufc_call(thread_end_task, unused, POLLYUFC_STACK_POSITION());
}

static void load_task(void *unused) {
  pollyufc_threads_watch(thread_end);
  pollyufc_forks_watch(child_adopt);
  pollyufc_state.is_loaded = pollyufc_on = true;
  pollyufc_slow_path(process_configure, unused);
}

__attribute__((constructor(101))) static void process_load(void) {
  pollyufc_call(load_task, NULL, POLLYUFC_STACK_POSITION());
}

/* The link closes first, so that the trace shows the limits going back. */
static void process_finish(void *is_exit) {
  pollyufc_link_close();
  pollyufc_trace_finish(*(bool *)is_exit);
  pollyufc_on = false;
}

void pollyufc_process_flush(void *unused) {
  if (pollyufc_state.is_tracing && pollyufc_process_is_own())
    pollyufc_slow_path(pollyufc_trace_flush, unused);
}

void pollyufc_process_stop(void *unused) {
  (void)unused;
  if (!pollyufc_process_start() || !pollyufc_process_is_own())
    return;
  regions_end();
  pollyufc_slow_path(process_finish, &(bool){false});
}

static void unload_task(void *unused) {
  (void)unused;
  regions_end();
  if (pollyufc_process_start())
    pollyufc_slow_path(process_finish, &(bool){true});
  pollyufc_threads_unwatch();
}

/* The priority makes it run after the host's destructors, which may have regions. */
__attribute__((destructor(101))) static void process_unload(void) {
  pollyufc_call_abandon(UINTPTR_MAX);
  pollyufc_call(unload_task, NULL, POLLYUFC_STACK_POSITION());
}
