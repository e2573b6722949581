/* The governor's state, and the steps that its event loop takes. None of them blocks. */
#ifndef POLLYUFC_GOVERNOR_GOVERNOR_H
#define POLLYUFC_GOVERNOR_GOVERNOR_H

#include "governor/client.h"
#include "measure/energy.h"

/* What one client, or one user, can cost. Root and the governor's own user are its operators: the
 * last few connections are kept for them, and they may connect at any rate. */
enum {
  POLLYUFC_MAX_SESSIONS = POLLYUFC_MAX_TENANTS,
  POLLYUFC_OPERATOR_SESSIONS = 16,
  POLLYUFC_MAX_SESSIONS_PER_USER = 1024,
  POLLYUFC_MAX_CONNECTIONS_PER_SECOND = 2000,
  POLLYUFC_MAX_MESSAGES_PER_SECOND = 1000,
  POLLYUFC_GREETING_SECONDS = 5,
};

/* Counts events in windows of a second. */
struct pollyufc_rate_limit {
  int64_t start_ns;
  unsigned count;
};

/* A connection. */
struct pollyufc_session {
  int fd;
  int process_fd; /* Tells of a client's death although a child holds its socket; or -1. */
  pid_t pid;
  uid_t uid;
  bool has_ended;     /* It has no say now, and is closed once the limits follow. */
  bool awaits_status; /* It is answered once the limits follow. */
  bool wants_forecast;
  int64_t greeting_ns; /* By when its first message must come; never, once it has. */
  struct pollyufc_rate_limit messages;
  struct pollyufc_client *client; /* Owned; NULL if it only asks questions. */
};

struct pollyufc_governor {
  /* Set by the caller. */
  const struct pollyufc_endpoint *endpoint;
  const struct pollyufc_state_dir *dir;
  struct pollyufc_config config;
  bool is_on_demand;
  int epoll_fd; /* Sessions are added to it, with themselves as the data. */

  uint32_t pause_count;
  bool is_dismissed;
  struct pollyufc_actuator actuator;

  unsigned session_count;
  struct pollyufc_session *sessions[POLLYUFC_MAX_SESSIONS];
  struct pollyufc_rate_limit connections[64]; /* By a hash of the user. */
  uint32_t dropped_count;
  int64_t drop_logged_ns;

  int64_t sample_ns;
  struct pollyufc_cover cover;
  bool is_cover_stale;
  enum pollyufc_verdict verdicts[POLLYUFC_MAX_DOMAINS];
  struct pollyufc_limit_request wanted[POLLYUFC_MAX_DOMAINS];

  struct pollyufc_energy *energy; /* Opened when first asked for. */
  struct pollyufc_coarse_energy energy_reading;
  int64_t energy_read_ns;
};

/* Repairs what a dead governor left, and finds the domains. The rest of `governor` is zeroed. */
bool pollyufc_governor_start(struct pollyufc_governor *governor, struct pollyufc_error *error);

/* Restores the limits and ends every session. Returns whether all limits are back. */
bool pollyufc_governor_stop(struct pollyufc_governor *governor);

/* Looks at the clients, sets the limits and answers those who wait for that. Returns when it must
 * run again if nothing arrives. */
int64_t pollyufc_governor_step(struct pollyufc_governor *governor, int64_t now_ns);

/* Takes over a new connection. */
void pollyufc_governor_admit(struct pollyufc_governor *governor, int fd, int64_t now_ns);

/* Handles what has happened on one of a session's descriptors. */
void pollyufc_governor_serve(struct pollyufc_governor *governor, struct pollyufc_session *session,
                             int64_t now_ns);

/* Whether the settings let a session's user ask for caps and energy. */
bool pollyufc_governor_lets_ask(const struct pollyufc_governor *governor,
                                const struct pollyufc_session *session,
                                struct pollyufc_error *error);

/* Ends a session that broke the protocol or a limit. */
void pollyufc_governor_drop(struct pollyufc_governor *governor, struct pollyufc_session *session,
                            const struct pollyufc_error *reason, int64_t now_ns);

/* Takes on new settings, and ends the sessions that they no longer admit. */
void pollyufc_governor_configure(struct pollyufc_governor *governor,
                                 const struct pollyufc_config *config, int64_t now_ns);

/* Keeps the energy counters from wrapping unseen. Returns when it is due next. */
int64_t pollyufc_governor_tend_energy(struct pollyufc_governor *governor, int64_t now_ns);

/* Answers a session that awaits the status. */
void pollyufc_governor_report(struct pollyufc_governor *governor, struct pollyufc_session *asker,
                              int64_t now_ns);

void pollyufc_session_free(struct pollyufc_session *session);

#endif
