#include "client/wait.h"

#include "client/choice.h"
#include "client/link.h"
#include "client/shares.h"
#include "client/state.h"
#include "support/clock.h"

#include <sys/syscall.h>
#include <unistd.h>

enum {
  NS_PER_BYTE = 1,         /* Slower than most links, so that a transfer is not taken for a wait. */
  SHORTEST_NS = 20 * 1000, /* A call that returns sooner has only done its own work. */
};

__attribute__((weak, visibility("default"))) int omp_in_parallel(void);

static POLLYUFC_THREAD_LOCAL bool was_looked_at;

static void main_thread_prepare(void *unused) {
  (void)unused;
  pollyufc_thread_adopt();
  if (pollyufc_state.settings.node_ranks > 1)
    pollyufc_choice_join(pollyufc_state_machine(NULL));
}

static void thread_look_at(void *unused) {
  was_looked_at = true;
  if (pollyufc_system_calls_are_safe() && syscall(SYS_gettid) == getpid())
    pollyufc_slow_path(main_thread_prepare, unused);
}

/* Of the threads without regions only the main one matters, and only to a trace or to other ranks.
 */
static bool thread_matters(uintptr_t stack) {
  if (!pollyufc_this_thread->id && !was_looked_at &&
      (pollyufc_state.is_tracing ||
       (pollyufc_state.has_device && pollyufc_state.settings.node_ranks > 1)))
    pollyufc_call(thread_look_at, NULL, stack);
  return pollyufc_this_thread->id;
}

static void tend_task(void *unused) {
  (void)unused;
  pollyufc_choice_tend();
}

/* A mark that starts teams may also wait between them, as a loop of time steps does for MPI. OpenMP
 * has been started by then. */
static bool mark_has_team(const struct pollyufc_open_mark *mark) {
  return mark && mark->threads > 1 && (!omp_in_parallel || omp_in_parallel());
}

/* In a parallel region, the thread that entered it waits for a team that is still at work. */
void pollyufc_wait_start(uint64_t bytes, uintptr_t stack) {
  if (!thread_matters(stack))
    return;
  struct pollyufc_thread *thread = pollyufc_this_thread;
  if (thread->wait_ns)
    pollyufc_wait_stop(stack);
  if ((thread->depth && thread->executions[thread->depth - 1].key.threads > 1) ||
      mark_has_team(pollyufc_thread_mark(thread)))
    return;
  uint64_t moving_ns = NS_PER_BYTE * (bytes < UINT64_C(1) << 48 ? bytes : UINT64_C(1) << 48);
  thread->wait_ns = pollyufc_clock_now_ns() + (int64_t)moving_ns;
  if (pollyufc_state.is_tracing)
    pollyufc_shares_note_wait(thread);
  if (pollyufc_link_wait(thread->id, thread->wait_ns))
    pollyufc_call(tend_task, NULL, stack);
}

static void shares_task(void *now_ns) { pollyufc_shares_advance(*(int64_t *)now_ns); }

/* The mix's request lasts as much longer as the thread has waited. */
void pollyufc_wait_stop(uintptr_t stack) {
  struct pollyufc_thread *thread = pollyufc_this_thread;
  int64_t now_ns = pollyufc_clock_now_ns(), waited_ns = now_ns - thread->wait_ns;
  waited_ns = waited_ns < SHORTEST_NS ? 0 : waited_ns;
  thread->wait_ns = 0;
  thread->waited_ns += waited_ns;
  thread->request.until_ns += waited_ns;
  if (pollyufc_state.is_tracing && waited_ns)
    pollyufc_call(shares_task, &now_ns, stack);
  if (pollyufc_state.is_tracing)
    pollyufc_shares_note_wait(thread);
  if (pollyufc_link_end_wait(waited_ns))
    pollyufc_call(tend_task, NULL, stack);
}
