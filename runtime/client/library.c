/* The entry for a library call, from the plugin's brackets and from the preloaded library alike. It
 * turns the call into an entry to its site, or into a wait. All of it is fast path. */
#include "client/fft_plans.h"
#include "client/messages.h"
#include "client/open_calls.h"
#include "client/process.h"
#include "client/region.h"

/* What a call's exit has to undo. */
enum { IGNORED, WORKING, IN_REGION, WAITING, POSTING };

/* A callee's state: one of these, and then its routine. */
enum { UNREAD, BEING_READ, KNOWN, UNKNOWN };

_Static_assert(sizeof(struct pollyufc_routine) + sizeof(uint64_t) <=
                   sizeof((struct pollyufc_callee){0}.state),
               "a callee holds its routine");
_Static_assert(sizeof((struct pollyufc_callee){0}.queries) == POLLYUFC_MAX_QUERIES * sizeof(void *),
               "a callee holds each query");

/* NULL for a routine of a later release. A thread that finds another at work fills `spare`. */
static const struct pollyufc_routine *callee_routine(struct pollyufc_callee *callee,
                                                     struct pollyufc_routine *spare) {
  struct pollyufc_routine *kept = (struct pollyufc_routine *)&callee->state[1];
  uint64_t state = __atomic_load_n(callee->state, __ATOMIC_ACQUIRE);
  if (state >= KNOWN)
    return state == KNOWN ? kept : NULL;
  bool is_ours =
      state == UNREAD && __atomic_compare_exchange_n(callee->state, &state, BEING_READ, false,
                                                     __ATOMIC_ACQUIRE, __ATOMIC_ACQUIRE);
  struct pollyufc_routine *routine = is_ours ? kept : spare;
  bool is_known = pollyufc_routine_find(callee->symbol, routine);
  if (is_ours)
    __atomic_store_n(callee->state, is_known ? KNOWN : UNKNOWN, __ATOMIC_RELEASE);
  return is_known ? routine : NULL;
}

/* Returns the call's threads. A BLAS that offers no query is taken to be tuned and serial. */
static uint32_t library_ask(const struct pollyufc_callee *callee,
                            const struct pollyufc_routine *routine, int64_t *sizes) {
  for (unsigned place = 0; place < POLLYUFC_QUERY_NETLIB; place++)
    if (callee->queries[place]) {
      int threads =
          pollyufc_call_is_parallel(routine, sizes) ? ((int (*)(void))callee->queries[place])() : 1;
      return threads > 0 ? (uint32_t)threads : 1;
    }
  if (callee->queries[POLLYUFC_QUERY_NETLIB])
    sizes[POLLYUFC_CALL_OPTIONS] |= POLLYUFC_CALL_UNBLOCKED;
  return 1;
}

/* Returns the call's threads, or 0 if it is no region. */
__attribute__((noinline)) static uint32_t call_read(const struct pollyufc_library_call *call,
                                                    const struct pollyufc_routine *routine,
                                                    int64_t *values) {
  struct pollyufc_arguments arguments;
  pollyufc_arguments_sort(&arguments, routine, call->words);
  if (routine->formula == POLLYUFC_FORMULA_FFT)
    return pollyufc_fft_plans_read(&arguments, values);
  if (!pollyufc_arguments_read(&arguments, call->beta, values))
    return 0;
  return library_ask(call->callee, routine, values);
}

static void register_task(void *data) {
  const struct pollyufc_library_call *call = data;
  if (pollyufc_process_start())
    pollyufc_call_site_register(call->site, call->callee->symbol);
}

static bool region_enter(struct pollyufc_library_call *call, const struct pollyufc_routine *routine,
                         uintptr_t stack) {
  int64_t values[POLLYUFC_CALL_VALUES];
  uint32_t threads = call->site ? call_read(call, routine, values) : 0;
  if (threads && !pollyufc_site_region(call->site))
    pollyufc_call(register_task, call, stack);
  if (!threads || !pollyufc_site_region(call->site))
    return false;
  pollyufc_site_enter(call->site, values, 0, threads);
  return true;
}

__attribute__((noinline)) static uint64_t message_read(const struct pollyufc_library_call *call,
                                                       const struct pollyufc_routine *routine) {
  struct pollyufc_arguments arguments;
  pollyufc_arguments_sort(&arguments, routine, call->words);
  if (pollyufc_routine_is_wait(routine))
    return pollyufc_message_bytes(call->callee, &arguments);
  pollyufc_message_post(call->callee, &arguments);
  return 0;
}

/* A wait may do work, as when a barrier runs tasks or MPI copies a message. */
__attribute__((visibility("default"))) void
pollyufc_library_enter(struct pollyufc_library_call *call) {
  call->state = IGNORED;
  if (!pollyufc_is_on() || pollyufc_slow_path_is_current())
    return;
  uintptr_t stack = POLLYUFC_STACK_POSITION();
  struct pollyufc_open_calls *open = pollyufc_open_calls();
  struct pollyufc_routine spare;
  const struct pollyufc_routine *routine = callee_routine(call->callee, &spare);
  if (!routine || pollyufc_open_calls_hold(open->work, stack))
    return;
  open->work = 0;
  if (!pollyufc_routine_is_wait(routine) && routine->formula != POLLYUFC_FORMULA_POST) {
    bool is_entered = pollyufc_routine_is_region(routine) && region_enter(call, routine, stack);
    call->state = is_entered ? IN_REGION : WORKING;
    open->work = stack;
  } else if (!pollyufc_open_calls_hold(open->wait, stack)) {
    open->wait = stack;
    call->state = pollyufc_routine_is_wait(routine) ? WAITING : POSTING;
    uint64_t bytes = message_read(call, routine);
    if (call->state == WAITING)
      pollyufc_wait_begin(bytes);
  }
}

__attribute__((noinline)) static void plan_note(const struct pollyufc_library_call *call) {
  struct pollyufc_routine spare;
  const struct pollyufc_routine *routine = callee_routine(call->callee, &spare);
  if (routine->formula < POLLYUFC_FORMULA_PLAN_COMPLEX || pollyufc_routine_is_fork(routine))
    return;
  struct pollyufc_arguments arguments;
  pollyufc_arguments_sort(&arguments, routine, call->words);
  pollyufc_fft_plans_note(&arguments, call->result);
}

__attribute__((visibility("default"))) void
pollyufc_library_exit(struct pollyufc_library_call *call) {
  if (call->state == IGNORED)
    return;
  struct pollyufc_open_calls *open = pollyufc_open_calls();
  *(call->state >= WAITING ? &open->wait : &open->work) = 0;
  if (call->state == IN_REGION)
    pollyufc_site_exit(call->site);
  else if (call->state == WAITING)
    pollyufc_wait_end();
  else if (call->state == WORKING)
    plan_note(call);
}
