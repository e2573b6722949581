#include "governor/member.h"

#include "governor/message.h"
#include "governor/process.h"

#include <stdlib.h>

#define PROBE_PERIOD_NS (10 * POLLYUFC_MS)

/* A job that is suspended inside a region should not slow the one that takes its place. */
#define SUSPENSION_NS (2 * POLLYUFC_SECOND)

struct pollyufc_member *pollyufc_member_create(pid_t pid, struct pollyufc_board *board,
                                               const struct pollyufc_backend *backend,
                                               int64_t now_ns) {
  struct pollyufc_member *member = calloc(1, sizeof *member);
  if (!member) {
    pollyufc_board_unmap(board);
    return NULL;
  }
  member->pid = pid;
  member->board = board;
  member->attention = POLLYUFC_ATTENTION_NONE;
  member->is_running = true;
  if (board) {
    board->backend = backend->driver->kind;
    board->applied_khz = 0;
    member->change_count = board->change_count;
    pollyufc_board_sample(board, &member->view, 0);
    pollyufc_member_wake(member, now_ns);
  }
  pollyufc_member_survey(member, backend, now_ns);
  return member;
}

void pollyufc_member_free(struct pollyufc_member *member) {
  if (member && member->board) {
    member->board->wants_wake = 1;
    pollyufc_board_unmap(member->board);
  }
  free(member);
}

void pollyufc_member_wake(struct pollyufc_member *member, int64_t now_ns) {
  if (!member->board)
    return;
  if (member->attention == POLLYUFC_ATTENTION_NONE)
    member->sampled_ns = now_ns;
  member->attention = POLLYUFC_ATTENTION_SAMPLING;
  member->stopped_ns = 0;
  member->is_suspended = false;
}

static void attention_update(struct pollyufc_member *member, bool is_quiet) {
  if (!is_quiet) {
    member->attention = POLLYUFC_ATTENTION_SAMPLING;
  } else if (member->attention == POLLYUFC_ATTENTION_SAMPLING) {
    member->board->wants_wake = 1;
    member->attention = POLLYUFC_ATTENTION_LAST_LOOK;
  } else {
    member->attention = POLLYUFC_ATTENTION_NONE;
  }
}

/* The time that a sample stands for. A process that loses its CPU between two regions of a series
 * has not left the series, so until it blocks, only the time that it ran counts against it. */
static int64_t sample_weight_ns(struct pollyufc_member *member, uint32_t khz, int64_t elapsed_ns) {
  int64_t before_ns = member->sampled_cpu_ns;
  bool is_in_gap = khz == 0 && before_ns > 0 && member->demand.credit_ns > 0;
  member->sampled_cpu_ns =
      is_in_gap || member->view.has_repeats ? pollyufc_process_cpu_ns(member->pid) : 0;
  if (is_in_gap && member->sampled_cpu_ns >= before_ns && pollyufc_process_is_runnable(member->pid))
    return member->sampled_cpu_ns - before_ns;
  return elapsed_ns;
}

void pollyufc_member_sample(struct pollyufc_member *member, int64_t hold_ns, int64_t now_ns) {
  if (member->attention == POLLYUFC_ATTENTION_NONE)
    return;
  int64_t elapsed_ns = now_ns - member->sampled_ns;
  uint32_t khz = pollyufc_board_sample(member->board, &member->view, elapsed_ns);
  bool is_same = khz == member->sample_khz && !member->view.has_moved;
  bool was_engaged = member->demand.is_engaged;
  member->sample_khz = khz;
  member->sampled_ns = now_ns;
  pollyufc_demand_observe(&member->demand, khz, sample_weight_ns(member, khz, elapsed_ns), hold_ns);
  if (member->demand.is_engaged && !was_engaged) {
    member->probed_ns = 0;
    member->surveyed_ns = 0; /* Its threads may have been started and pinned since. */
    member->board->was_heeded = 1;
    if (member->board->is_leaving)
      member->demand = (struct pollyufc_demand){0};
  }
  attention_update(member, is_same && pollyufc_demand_is_settled(&member->demand, khz, hold_ns));
}

/* CPU time is cheap to read, and shows that a process has started to run. It cannot tell one that
 * is blocked from one that waits for a CPU, so the threads' states decide when it has stopped. */
static bool member_is_running(const struct pollyufc_member *member, int64_t cpu_ns,
                              int64_t now_ns) {
  int64_t elapsed_ns = now_ns - member->probed_ns;
  if (cpu_ns < 0 || member->probed_ns == 0 || elapsed_ns > 10 * PROBE_PERIOD_NS)
    return pollyufc_process_is_runnable(member->pid);
  if (10 * (cpu_ns - member->probed_cpu_ns) > elapsed_ns)
    return true;
  return member->is_running && pollyufc_process_is_runnable(member->pid);
}

/* Probes fall on multiples of their period, so that those of all members share one wake-up. */
int64_t pollyufc_member_probe(struct pollyufc_member *member, int64_t now_ns) {
  if (!member->board || member->demand.is_engaged || member->sample_khz != 0)
    return POLLYUFC_NEVER;
  if (now_ns / PROBE_PERIOD_NS > member->probed_ns / PROBE_PERIOD_NS) {
    int64_t cpu_ns = pollyufc_process_cpu_ns(member->pid);
    member->is_running = member_is_running(member, cpu_ns, now_ns);
    member->probed_ns = now_ns;
    member->probed_cpu_ns = cpu_ns;
  }
  return (now_ns / PROBE_PERIOD_NS + 1) * PROBE_PERIOD_NS;
}

static void suspension_update(struct pollyufc_member *member, const char *sysfs_root,
                              int64_t now_ns) {
  if (!pollyufc_process_is_stopped(member->pid, sysfs_root))
    member->stopped_ns = 0;
  else if (member->stopped_ns == 0)
    member->stopped_ns = now_ns;
  member->is_suspended = member->stopped_ns && now_ns - member->stopped_ns >= SUSPENSION_NS;
}

/* A process that cannot be seen may run anywhere, and covers nothing. One without a cpuset of its
 * own is taken to own the CPUs that it may run on. A fixed request keeps the CPUs that it started
 * with, so that a benchmark can pin itself. */
void pollyufc_member_survey(struct pollyufc_member *member, const struct pollyufc_backend *backend,
                            int64_t now_ns) {
  suspension_update(member, backend->root, now_ns);
  bool is_fixed = !member->board && member->surveyed_ns != 0;
  member->surveyed_ns = now_ns;
  if (is_fixed)
    return;
  struct pollyufc_cpus cpus;
  bool is_seen = pollyufc_process_cpus(member->pid, &cpus);
  member->domains = 0;
  for (unsigned i = 0; i < backend->domain_count; i++)
    if (!is_seen || backend->domains[i].is_everywhere ||
        pollyufc_cpus_meet(&cpus, &backend->domains[i].cpus))
      member->domains |= UINT64_C(1) << i;
  if (!pollyufc_process_cpuset(member->pid, backend->root, &member->job_cpus))
    member->job_cpus = cpus;
}

/* A blocked process that has just entered a region accepts that region's cap, and no lower one. */
struct pollyufc_vote pollyufc_member_vote(const struct pollyufc_member *member) {
  if (member->is_suspended)
    return (struct pollyufc_vote){0};
  if (!member->board)
    return member->hold;
  if (member->demand.is_engaged)
    return (struct pollyufc_vote){.khz = member->demand.khz, .is_asking = true};
  return (struct pollyufc_vote){.khz = member->is_running ? POLLYUFC_NO_CAP : member->demand.khz};
}

enum pollyufc_activity pollyufc_member_activity(const struct pollyufc_member *member) {
  if (member->is_suspended)
    return POLLYUFC_ACTIVITY_STOPPED;
  if (!member->board)
    return POLLYUFC_ACTIVITY_HOLDING;
  if (member->demand.is_engaged || member->sample_khz != 0)
    return POLLYUFC_ACTIVITY_IN_REGION;
  return member->is_running ? POLLYUFC_ACTIVITY_RUNNING : POLLYUFC_ACTIVITY_BLOCKED;
}

void pollyufc_member_publish(struct pollyufc_member *member, uint32_t applied_khz) {
  struct pollyufc_board *board = member->board;
  if (!board || applied_khz == member->applied_khz)
    return;
  member->applied_khz = applied_khz;
  unsigned index = member->change_count++ % POLLYUFC_BOARD_CHANGES;
  board->changes[index].time_ns = pollyufc_clock_now_ns();
  board->changes[index].applied_khz = applied_khz;
  board->change_count = member->change_count;
  board->applied_khz = applied_khz;
}
