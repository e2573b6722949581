/* A process that has a say in the limits: one that posts requests on a request table, or one that
 * holds a fixed request. The governor watches it no more closely than it has to. */
#ifndef POLLYUFC_GOVERNOR_CLIENT_H
#define POLLYUFC_GOVERNOR_CLIENT_H

#include "governor/arbiter.h"
#include "governor/cover.h"
#include "governor/demand.h"

/* A request table that has stopped changing is asked for a wake, sampled once more in case a post
 * crossed that request, and then left alone. */
enum pollyufc_sampling {
  POLLYUFC_SAMPLING_ON,
  POLLYUFC_SAMPLING_LAST,
  POLLYUFC_SAMPLING_OFF,
};

struct pollyufc_client {
  struct pollyufc_tenant tenant;
  struct pollyufc_request_table *table; /* Owned; NULL for a fixed request. */
  struct pollyufc_vote hold;
  uint32_t job_khz; /* The cap of its whole job, or 0. */

  enum pollyufc_sampling sampling;
  struct pollyufc_table_view view;
  struct pollyufc_demand demand;
  struct pollyufc_waiting waiting;
  uint32_t sample_khz;
  int64_t sampled_ns;
  int64_t sampled_cpu_ns; /* Positive only just after its request has ended. */

  bool is_running;   /* As of the last poll outside a region. */
  bool is_spinning;  /* Only in waits for other ranks, as of that poll. */
  bool has_team;     /* Other threads run meanwhile, as those of OpenMP do between loops. */
  int64_t polled_ns; /* 0 if the next poll has nothing to compare with. */
  int64_t polled_cpu_ns;

  int64_t located_ns;
  int64_t stopped_ns; /* When it was first seen stopped, or 0. */
  bool is_suspended;  /* It has been stopped for long. */
  bool is_tickless;   /* Its CPU time may move only once a second, as under nohz_full. */

  uint32_t applied_khz;
  uint32_t change_count;
};

/* Takes over the request table, which may be NULL. The caller frees the result. */
struct pollyufc_client *pollyufc_client_create(pid_t pid, struct pollyufc_request_table *table,
                                               const struct pollyufc_backend *backend,
                                               int64_t now_ns);

/* Also tells a process that lives on to look for another governor. Accepts NULL. */
void pollyufc_client_free(struct pollyufc_client *client);

/* The process has posted something. */
void pollyufc_client_wake(struct pollyufc_client *client, int64_t now_ns);

/* Has a table that is left alone sampled once more, if that is due. Returns when it is due next. */
int64_t pollyufc_client_recheck(struct pollyufc_client *client, int64_t now_ns);

void pollyufc_client_sample(struct pollyufc_client *client, int64_t hold_ns, int64_t now_ns);

/* Finds out, if that is due, whether a process outside regions is running or blocked. Returns when
 * it is due next. */
int64_t pollyufc_client_poll(struct pollyufc_client *client, int64_t now_ns);

/* Finds its domains and its job's CPUs anew. */
void pollyufc_client_locate(struct pollyufc_client *client, const struct pollyufc_backend *backend,
                            int64_t now_ns);

struct pollyufc_vote pollyufc_client_vote(const struct pollyufc_client *client);

/* Whether it would like a cap, were it not stopped. */
bool pollyufc_client_wants_cap(const struct pollyufc_client *client);

/* The threads with which it draws on the memory's bandwidth; no more than it has CPUs. */
uint32_t pollyufc_client_threads(const struct pollyufc_client *client);

enum pollyufc_activity pollyufc_client_activity(const struct pollyufc_client *client);

/* Tells the process the highest limit on its domains, or 0 if none is lowered, and what its request
 * met. */
void pollyufc_client_publish(struct pollyufc_client *client, uint32_t applied_khz,
                             enum pollyufc_verdict verdict);

#endif
