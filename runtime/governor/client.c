#include "governor/client.h"

#include "governor/procfs.h"
#include "governor/receive.h"

#include <stdlib.h>

#define POLL_PERIOD_NS (10 * POLLYUFC_MS)

#define RECHECK_PERIOD_NS (250 * POLLYUFC_MS)

/* A job that is suspended inside a region should not slow the one that takes its state directory.
 */
#define SUSPENSION_NS (2 * POLLYUFC_SECOND)

struct pollyufc_client *pollyufc_client_create(pid_t pid, struct pollyufc_request_table *table,
                                               const struct pollyufc_backend *backend,
                                               int64_t now_ns) {
  struct pollyufc_client *client = calloc(1, sizeof *client);
  if (!client) {
    pollyufc_request_table_unmap(table);
    return NULL;
  }
  client->tenant.pid = pid;
  client->table = table;
  client->sampling = POLLYUFC_SAMPLING_OFF;
  client->is_running = true;
  if (table) {
    table->backend = backend->kind;
    table->applied_khz = 0;
    client->change_count = table->change_count;
    pollyufc_request_table_sample(table, &client->view, now_ns);
    client->job_khz = table->job_khz;
    table->was_counted |= client->job_khz != 0;
    pollyufc_client_wake(client, now_ns);
  }
  pollyufc_client_locate(client, backend, now_ns);
  return client;
}

void pollyufc_client_free(struct pollyufc_client *client) {
  if (client && client->table) {
    client->table->wants_wake = 1;
    pollyufc_request_table_unmap(client->table);
  }
  free(client);
}

void pollyufc_client_wake(struct pollyufc_client *client, int64_t now_ns) {
  if (!client->table)
    return;
  if (client->sampling == POLLYUFC_SAMPLING_OFF)
    client->sampled_ns = now_ns;
  client->sampling = POLLYUFC_SAMPLING_ON;
  client->stopped_ns = 0;
  client->is_suspended = false;
}

/* A request may end without a wake: by its time, or with a thread that can make no system call. */
int64_t pollyufc_client_recheck(struct pollyufc_client *client, int64_t now_ns) {
  if (!client->table || client->sampling != POLLYUFC_SAMPLING_OFF ||
      (client->sample_khz == 0 && client->view.expiry_ns == POLLYUFC_NEVER))
    return POLLYUFC_NEVER;
  int64_t due_ns = pollyufc_clock_earlier(
      client->view.expiry_ns, (client->sampled_ns / RECHECK_PERIOD_NS + 1) * RECHECK_PERIOD_NS);
  if (now_ns < due_ns)
    return due_ns;
  client->sampling = POLLYUFC_SAMPLING_LAST;
  client->sampled_ns = now_ns;
  return now_ns;
}

static void sampling_update(struct pollyufc_client *client, bool is_quiet) {
  if (!is_quiet) {
    client->sampling = POLLYUFC_SAMPLING_ON;
  } else if (client->sampling == POLLYUFC_SAMPLING_ON) {
    client->table->wants_wake = 1;
    client->sampling = POLLYUFC_SAMPLING_LAST;
  } else {
    client->sampling = POLLYUFC_SAMPLING_OFF;
  }
}

/* -1 where it would say nothing of the last milliseconds. */
static int64_t client_cpu_ns(const struct pollyufc_client *client) {
  return client->is_tickless ? -1 : pollyufc_procfs_cpu_ns(client->tenant.pid);
}

/* The time that a sample stands for. A process that loses its CPU between two regions of a series
 * has not left the series, so until it blocks, only the time that it ran counts against it. */
static int64_t sample_weight_ns(struct pollyufc_client *client, uint32_t khz, int64_t elapsed_ns) {
  int64_t before_ns = client->sampled_cpu_ns;
  bool is_in_gap = khz == 0 && client->demand.credit_ns > 0;
  client->sampled_cpu_ns = is_in_gap ? client_cpu_ns(client) : 0;
  if (is_in_gap && before_ns > 0 && client->sampled_cpu_ns >= before_ns &&
      pollyufc_procfs_is_runnable(client->tenant.pid))
    return client->sampled_cpu_ns - before_ns;
  return elapsed_ns;
}

static bool client_abstains(const struct pollyufc_client *client) {
  return pollyufc_waiting_abstains(&client->waiting);
}

static void waiting_update(struct pollyufc_client *client, int64_t elapsed_ns) {
  bool abstained = client_abstains(client);
  pollyufc_waiting_observe(&client->waiting, &client->view, client->sample_khz, elapsed_ns);
  if (client_abstains(client) == abstained)
    return;
  client->polled_ns = 0;
  client->is_spinning = false;
  client->table->was_counted = 1;
  if (client->table->is_leaving)
    client->waiting = (struct pollyufc_waiting){0};
}

void pollyufc_client_sample(struct pollyufc_client *client, int64_t hold_ns, int64_t now_ns) {
  if (client->sampling == POLLYUFC_SAMPLING_OFF)
    return;
  int64_t elapsed_ns = now_ns - client->sampled_ns;
  uint32_t khz = pollyufc_request_table_sample(client->table, &client->view, now_ns);
  bool is_same = khz == client->sample_khz && !client->view.has_moved;
  bool was_engaged = client->demand.is_engaged;
  client->sample_khz = khz;
  client->sampled_ns = now_ns;
  bool waits = khz == 0 && client->view.waiter_count > 0;
  waiting_update(client, elapsed_ns);
  if (!waits)
    pollyufc_demand_observe(&client->demand, khz, sample_weight_ns(client, khz, elapsed_ns),
                            hold_ns);
  if (client->demand.is_engaged && !was_engaged) {
    client->polled_ns = 0;
    client->located_ns = 0; /* Its threads may have been started and pinned since. */
    client->table->was_counted = 1;
    if (client->table->is_leaving)
      client->demand = (struct pollyufc_demand){0};
  }
  bool is_settled = waits ? pollyufc_waiting_is_settled(&client->waiting)
                          : client->waiting.credit_ns == 0 &&
                                pollyufc_demand_is_settled(&client->demand, khz, hold_ns);
  sampling_update(client, is_same && is_settled);
}

/* CPU time is cheap to read, and shows that a process has started to run. It cannot tell one that
 * is blocked from one that waits for a CPU, so the threads' states decide when it has stopped. */
static bool client_is_running(const struct pollyufc_client *client, int64_t cpu_ns,
                              int64_t now_ns) {
  int64_t elapsed_ns = now_ns - client->polled_ns;
  if (cpu_ns < 0 || client->polled_ns == 0 || elapsed_ns > 10 * POLL_PERIOD_NS)
    return pollyufc_procfs_is_runnable(client->tenant.pid);
  if (10 * (cpu_ns - client->polled_cpu_ns) > elapsed_ns)
    return true;
  return client->is_running && pollyufc_procfs_is_runnable(client->tenant.pid);
}

/* A process's word that it waits does not cover its other threads, beyond an idle team. Only a rank
 * has another process to spin for: in any other, a waiter that runs has left its wait unseen. */
static void waiters_poll(struct pollyufc_client *client) {
  if (client->view.waiter_count == 0)
    return;
  struct pollyufc_runnable runnable =
      pollyufc_procfs_runnable(client->tenant.pid, client->view.waiters, client->view.waiter_count);
  client->has_team = runnable.others > 0;
  client->is_spinning = client->table->is_rank && runnable.waiters > 0 &&
                        runnable.others < pollyufc_client_threads(client);
  client->is_running = !client->is_spinning && runnable.waiters + runnable.others > 0;
}

/* Polls fall on multiples of their period, so that those of all clients share one wake-up. */
int64_t pollyufc_client_poll(struct pollyufc_client *client, int64_t now_ns) {
  if (!client->table || client->sample_khz != 0 ||
      (client->demand.is_engaged && !client_abstains(client)))
    return POLLYUFC_NEVER;
  if (now_ns / POLL_PERIOD_NS > client->polled_ns / POLL_PERIOD_NS) {
    int64_t cpu_ns = client_cpu_ns(client);
    if (client_abstains(client))
      waiters_poll(client);
    else
      client->is_running = client_is_running(client, cpu_ns, now_ns);
    client->polled_ns = now_ns;
    client->polled_cpu_ns = cpu_ns;
  }
  return (now_ns / POLL_PERIOD_NS + 1) * POLL_PERIOD_NS;
}

static void suspension_update(struct pollyufc_client *client, const char *sysfs_root,
                              int64_t now_ns) {
  if (!pollyufc_procfs_is_stopped(client->tenant.pid, sysfs_root))
    client->stopped_ns = 0;
  else if (client->stopped_ns == 0)
    client->stopped_ns = now_ns;
  client->is_suspended = client->stopped_ns && now_ns - client->stopped_ns >= SUSPENSION_NS;
}

/* A fixed request keeps the CPUs that it started with, so that a benchmark can pin itself. */
void pollyufc_client_locate(struct pollyufc_client *client, const struct pollyufc_backend *backend,
                            int64_t now_ns) {
  suspension_update(client, backend->root, now_ns);
  bool is_fixed = !client->table && client->located_ns != 0;
  client->located_ns = now_ns;
  if (is_fixed)
    return;
  pollyufc_job_read(&client->tenant.job, client->tenant.pid, backend);
  client->is_tickless = pollyufc_cpus_meet(&client->tenant.job.affinity, &backend->tickless_cpus);
}

/* A blocked process that has just entered a region accepts that region's cap, and no lower one. */
struct pollyufc_vote pollyufc_client_vote(const struct pollyufc_client *client) {
  if (client->is_suspended)
    return (struct pollyufc_vote){0};
  if (!client->table)
    return client->hold;
  if (client->job_khz)
    return (struct pollyufc_vote){.khz = client->job_khz, .is_asking = true};
  if (client_abstains(client) && client->is_spinning)
    return (struct pollyufc_vote){
        .waiting_khz = client->has_team ? POLLYUFC_NO_CAP
                                        : pollyufc_waiting_khz(&client->waiting, &client->demand)};
  if (client_abstains(client))
    return (struct pollyufc_vote){.khz = client->is_running ? POLLYUFC_NO_CAP : 0};
  if (client->demand.is_engaged)
    return (struct pollyufc_vote){.khz = client->demand.khz, .is_asking = true};
  return (struct pollyufc_vote){.khz = client->is_running ? POLLYUFC_NO_CAP : client->demand.khz};
}

bool pollyufc_client_wants_cap(const struct pollyufc_client *client) {
  if (!client->table || client->job_khz)
    return true;
  if (client_abstains(client))
    return client->table->is_rank || !pollyufc_waiting_is_settled(&client->waiting);
  return client->demand.is_engaged && client->demand.khz != POLLYUFC_NO_CAP;
}

uint32_t pollyufc_client_threads(const struct pollyufc_client *client) {
  if (!client->table || client->is_suspended)
    return 0;
  uint32_t threads = client->table->team_threads;
  uint32_t cpus = pollyufc_cpus_count(&client->tenant.job.affinity);
  threads = threads < cpus ? threads : cpus;
  return threads ? threads : 1;
}

enum pollyufc_activity pollyufc_client_activity(const struct pollyufc_client *client) {
  if (client->is_suspended)
    return POLLYUFC_ACTIVITY_STOPPED;
  if (!client->table || client->job_khz)
    return POLLYUFC_ACTIVITY_HOLDING;
  if (client_abstains(client) && client->is_spinning)
    return POLLYUFC_ACTIVITY_WAITING;
  if ((client->demand.is_engaged && !client_abstains(client)) || client->sample_khz != 0)
    return POLLYUFC_ACTIVITY_IN_REGION;
  return client->is_running ? POLLYUFC_ACTIVITY_RUNNING : POLLYUFC_ACTIVITY_BLOCKED;
}

void pollyufc_client_publish(struct pollyufc_client *client, uint32_t applied_khz,
                             enum pollyufc_verdict verdict) {
  struct pollyufc_request_table *table = client->table;
  if (table && verdict != POLLYUFC_VERDICT_IDLE && pollyufc_client_wants_cap(client))
    table->verdict = verdict;
  if (!table || applied_khz == client->applied_khz)
    return;
  client->applied_khz = applied_khz;
  unsigned index = client->change_count++ % POLLYUFC_TABLE_CHANGES;
  table->changes[index].time_ns = pollyufc_clock_now_ns();
  table->changes[index].applied_khz = applied_khz;
  table->change_count = client->change_count;
  table->applied_khz = applied_khz;
}
