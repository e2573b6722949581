/* Connections: who gets one, and what each message does. */
#include "governor/governor.h"

#include "governor/log.h"
#include "governor/pause.h"
#include "governor/receive.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434 /* Linux 5.3, which is newer than the headers of RHEL 8. */
#endif

#define DROP_LOG_PERIOD_NS (60 * POLLYUFC_SECOND)
#define ENERGY_FRESH_NS (100 * POLLYUFC_MS)
#define ENERGY_PERIOD_NS (60 * POLLYUFC_SECOND)

/* So that one client cannot keep the governor from the others. */
enum { MESSAGES_PER_TURN = 8 };

static bool rate_allows(struct pollyufc_rate_limit *rate, unsigned per_second, int64_t now_ns) {
  if (now_ns - rate->start_ns >= POLLYUFC_SECOND)
    *rate = (struct pollyufc_rate_limit){.start_ns = now_ns};
  return ++rate->count <= per_second;
}

static bool user_is_operator(uid_t uid) { return uid == 0 || uid == geteuid(); }

/* Closing the descriptors takes them out of the epoll set. */
void pollyufc_session_free(struct pollyufc_session *session) {
  pollyufc_client_free(session->client);
  if (session->process_fd >= 0)
    close(session->process_fd);
  close(session->fd);
  free(session);
}

static void session_end(struct pollyufc_governor *governor, struct pollyufc_session *session) {
  session->has_ended = true;
  governor->is_cover_stale |= session->client != NULL;
}

/* A flood must not fill the log. The status has the count. */
void pollyufc_governor_drop(struct pollyufc_governor *governor, struct pollyufc_session *session,
                            const struct pollyufc_error *reason, int64_t now_ns) {
  if (governor->dropped_count++ == 0 || now_ns - governor->drop_logged_ns >= DROP_LOG_PERIOD_NS) {
    pollyufc_log("dropped process %d of user %u: %s", session->pid, session->uid, reason->message);
    governor->drop_logged_ns = now_ns;
  }
  pollyufc_refusal_send(session->fd, reason);
  session_end(governor, session);
}

static bool descriptor_watch(struct pollyufc_governor *governor, struct pollyufc_session *session,
                             int fd) {
  struct epoll_event event = {.events = EPOLLIN, .data.ptr = session};
  return epoll_ctl(governor->epoll_fd, EPOLL_CTL_ADD, fd, &event) == 0;
}

/* A session takes two descriptors, and enough must be left to restore the limits. */
static unsigned sessions_room(const struct pollyufc_governor *governor) {
  enum { OWN_DESCRIPTORS = 16 };
  long spare = sysconf(_SC_OPEN_MAX) - OWN_DESCRIPTORS - governor->actuator.backend.domain_count;
  return spare < 0 ? 0 : spare / 2 < POLLYUFC_MAX_SESSIONS ? spare / 2 : POLLYUFC_MAX_SESSIONS;
}

static bool user_may_connect(struct pollyufc_governor *governor, uid_t uid, int64_t now_ns,
                             struct pollyufc_error *error) {
  bool is_operator = user_is_operator(uid);
  unsigned room = sessions_room(governor);
  if (!is_operator)
    room -= room < POLLYUFC_OPERATOR_SESSIONS ? room : POLLYUFC_OPERATOR_SESSIONS;
  if (governor->session_count >= room)
    return pollyufc_fail(error, "the governor has its limit of %u connections", room);
  if (is_operator)
    return true;
  size_t rate_count = sizeof governor->connections / sizeof *governor->connections;
  if (!rate_allows(&governor->connections[uid % rate_count], POLLYUFC_MAX_CONNECTIONS_PER_SECOND,
                   now_ns))
    return pollyufc_fail(error, "the user made more than %d connections in a second",
                         POLLYUFC_MAX_CONNECTIONS_PER_SECOND);
  unsigned count = 0;
  for (unsigned i = 0; i < governor->session_count; i++)
    count += governor->sessions[i]->uid == uid;
  return count < POLLYUFC_MAX_SESSIONS_PER_USER ||
         pollyufc_fail(error, "the user has the limit of %u connections", count);
}

void pollyufc_governor_admit(struct pollyufc_governor *governor, int fd, int64_t now_ns) {
  struct ucred peer;
  socklen_t size = sizeof peer;
  struct pollyufc_session *session = calloc(1, sizeof *session);
  if (!session || getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) {
    free(session);
    close(fd);
    return;
  }
  *session = (struct pollyufc_session){.fd = fd,
                                       .process_fd = -1,
                                       .pid = peer.pid,
                                       .uid = peer.uid,
                                       .greeting_ns =
                                           now_ns + POLLYUFC_GREETING_SECONDS * POLLYUFC_SECOND};
  struct pollyufc_error error = {"the governor cannot watch another connection"};
  if (user_may_connect(governor, peer.uid, now_ns, &error) &&
      descriptor_watch(governor, session, fd)) {
    governor->sessions[governor->session_count++] = session;
    return;
  }
  pollyufc_governor_drop(governor, session, &error, now_ns);
  pollyufc_session_free(session);
}

/* The groups are those that the process had when it connected. */
bool pollyufc_governor_lets_ask(const struct pollyufc_governor *governor,
                                const struct pollyufc_session *session,
                                struct pollyufc_error *error) {
  if (user_is_operator(session->uid) || !governor->config.is_restricted)
    return true;
  static gid_t groups[1 + NGROUPS_MAX];
  struct ucred peer;
  socklen_t peer_size = sizeof peer, size = sizeof groups - sizeof *groups;
  size_t count = 0;
  if (getsockopt(session->fd, SOL_SOCKET, SO_PEERCRED, &peer, &peer_size) == 0) {
    groups[count++] = peer.gid;
    if (getsockopt(session->fd, SOL_SOCKET, SO_PEERGROUPS, groups + 1, &size) == 0)
      count += size / sizeof *groups;
  }
  return pollyufc_config_admits(&governor->config, session->uid, groups, count) ||
         pollyufc_fail(error, "the governor's settings do not let user %u ask", session->uid);
}

void pollyufc_governor_configure(struct pollyufc_governor *governor,
                                 const struct pollyufc_config *config, int64_t now_ns) {
  governor->config = *config;
  governor->is_cover_stale = true;
  pollyufc_actuator_refresh(&governor->actuator);
  struct pollyufc_error error;
  for (unsigned i = 0; i < governor->session_count; i++)
    if (governor->sessions[i]->client &&
        !pollyufc_governor_lets_ask(governor, governor->sessions[i], &error))
      pollyufc_governor_drop(governor, governor->sessions[i], &error, now_ns);
}

static bool governor_has_client(const struct pollyufc_governor *governor) {
  for (unsigned i = 0; i < governor->session_count; i++)
    if (governor->sessions[i]->client)
      return true;
  return false;
}

/* The first client finds the domains as they are now. A governor that was started on demand also
 * takes its back end from that client, if it is one who could have started it. A simulated device
 * and a real one never stand in for each other that way. */
static bool backend_prepare(struct pollyufc_governor *governor,
                            const struct pollyufc_session *session,
                            const struct pollyufc_message *message, struct pollyufc_error *error) {
  const struct pollyufc_endpoint *endpoint = governor->endpoint;
  enum pollyufc_backend_kind kind = endpoint->kind;
  struct pollyufc_limits range = {endpoint->min_khz, endpoint->max_khz};
  if (governor->is_on_demand && user_is_operator(session->uid) &&
      kind != POLLYUFC_BACKEND_SIMULATE && message->backend != POLLYUFC_BACKEND_SIMULATE) {
    kind = message->backend;
    range = (struct pollyufc_limits){message->min_khz, message->max_khz};
  }
  if (!governor_has_client(governor) &&
      !pollyufc_actuator_discover(&governor->actuator, kind, endpoint->root, range, error))
    return false;
  kind = governor->actuator.backend.kind;
  return message->backend == POLLYUFC_BACKEND_AUTO || message->backend == kind ||
         pollyufc_fail(error, "the governor uses the back end %s, not %s",
                       pollyufc_backend_kind_name(kind),
                       pollyufc_backend_kind_name(message->backend));
}

/* A program that has adopted the governor might wait for it, while the governor waits for it. */
static bool session_may_join(const struct pollyufc_governor *governor,
                             const struct pollyufc_session *session, bool is_program,
                             struct pollyufc_error *error) {
  if (session->client)
    return pollyufc_fail(error, "the client joined twice");
  if (is_program && governor->is_on_demand && session->pid > 0 && session->pid == getppid())
    return pollyufc_fail(error, "it has become a child of this process, which reaps orphans");
  return pollyufc_governor_lets_ask(governor, session, error);
}

/* Takes over the request table, which is NULL for a fixed request. */
static bool session_join(struct pollyufc_governor *governor, struct pollyufc_session *session,
                         const struct pollyufc_message *message,
                         struct pollyufc_request_table *table, int64_t now_ns,
                         struct pollyufc_error *error) {
  if (!session_may_join(governor, session, table != NULL, error) ||
      !backend_prepare(governor, session, message, error)) {
    pollyufc_request_table_unmap(table);
    return false;
  }
  session->client =
      pollyufc_client_create(session->pid, table, &governor->actuator.backend, now_ns);
  if (!session->client)
    return pollyufc_fail(error, "the governor is out of memory");
  governor->is_cover_stale = true;
  session->process_fd = syscall(SYS_pidfd_open, session->pid, 0);
  if (session->process_fd >= 0)
    descriptor_watch(governor, session, session->process_fd);
  else if (errno == ESRCH)
    session_end(governor, session);
  return true;
}

static bool session_is_operator(const struct pollyufc_session *session, const char *action,
                                struct pollyufc_error *error) {
  return user_is_operator(session->uid) ||
         pollyufc_fail(error, "only root and the governor's own user may %s", action);
}

static bool session_hold(struct pollyufc_governor *governor, struct pollyufc_session *session,
                         const struct pollyufc_message *message, int64_t now_ns,
                         struct pollyufc_error *error) {
  bool is_pinned = message->verb == POLLYUFC_VERB_PIN;
  if (is_pinned && !session_is_operator(session, "raise the minimum", error))
    return false;
  if ((!session->client || session->client->table) &&
      !session_join(governor, session, message, NULL, now_ns, error))
    return false;
  session->client->hold =
      (struct pollyufc_vote){.khz = message->hold_khz, .is_asking = true, .is_pinned = is_pinned};
  return true;
}

static void energy_refresh(struct pollyufc_governor *governor, int64_t now_ns) {
  struct pollyufc_energy_reading reading = pollyufc_energy_read(governor->energy);
  governor->energy_reading =
      (struct pollyufc_coarse_energy){floor(reading.package_joules), floor(reading.dram_joules)};
  governor->energy_read_ns = now_ns;
}

int64_t pollyufc_governor_tend_energy(struct pollyufc_governor *governor, int64_t now_ns) {
  if (!governor->energy)
    return POLLYUFC_NEVER;
  if (now_ns - governor->energy_read_ns >= ENERGY_PERIOD_NS)
    energy_refresh(governor, now_ns);
  return governor->energy_read_ns + ENERGY_PERIOD_NS;
}

static bool session_give_energy(struct pollyufc_governor *governor,
                                struct pollyufc_session *session, int64_t now_ns,
                                struct pollyufc_error *error) {
  if (!pollyufc_governor_lets_ask(governor, session, error))
    return false;
  if (!governor->energy)
    governor->energy = pollyufc_energy_open(error);
  if (!governor->energy)
    return false;
  if (now_ns - governor->energy_read_ns >= ENERGY_FRESH_NS)
    energy_refresh(governor, now_ns);
  if (!pollyufc_reply_send(session->fd, &governor->energy_reading, sizeof governor->energy_reading))
    session_end(governor, session);
  return true;
}

/* A pause takes effect even where it cannot be stored. */
static bool session_pause(struct pollyufc_governor *governor, struct pollyufc_session *session,
                          bool is_paused, struct pollyufc_error *error) {
  if (!session_is_operator(session, "pause and resume", error))
    return false;
  return pollyufc_pause_count(governor->dir, governor->endpoint, is_paused, &governor->pause_count,
                              error);
}

static bool session_dismiss(struct pollyufc_governor *governor, struct pollyufc_session *session,
                            struct pollyufc_error *error) {
  if (!governor->is_on_demand)
    return pollyufc_fail(error, "a governor is already running, as process %d", getpid());
  governor->is_dismissed |= session_is_operator(session, "dismiss it", error);
  return user_is_operator(session->uid);
}

/* Returns false, with the reason, to refuse. Most verbs are answered with the status. */
static bool command_obey(struct pollyufc_governor *governor, struct pollyufc_session *session,
                         const struct pollyufc_message *message, int64_t now_ns,
                         struct pollyufc_error *error) {
  switch (message->verb) {
  case POLLYUFC_VERB_ENERGY:
    return session_give_energy(governor, session, now_ns, error);
  case POLLYUFC_VERB_HOLD:
  case POLLYUFC_VERB_PIN:
    session->awaits_status = session_hold(governor, session, message, now_ns, error);
    break;
  case POLLYUFC_VERB_PAUSE:
  case POLLYUFC_VERB_RESUME:
    session->awaits_status =
        session_pause(governor, session, message->verb == POLLYUFC_VERB_PAUSE, error);
    break;
  case POLLYUFC_VERB_DISMISS:
    session->awaits_status = session_dismiss(governor, session, error);
    break;
  default:
    session->awaits_status = true;
    session->wants_forecast = message->verb == POLLYUFC_VERB_FORECAST;
  }
  if (session->awaits_status)
    pollyufc_actuator_refresh(&governor->actuator);
  return session->awaits_status;
}

/* Takes over the request table. Returns false, with the reason, to drop the session. */
static bool message_handle(struct pollyufc_governor *governor, struct pollyufc_session *session,
                           const struct pollyufc_message *message,
                           struct pollyufc_request_table *table, int64_t now_ns,
                           struct pollyufc_error *error) {
  session->greeting_ns = POLLYUFC_NEVER;
  if (message->verb == POLLYUFC_VERB_JOIN)
    return session_join(governor, session, message, table, now_ns, error);
  if (!rate_allows(&session->messages, POLLYUFC_MAX_MESSAGES_PER_SECOND, now_ns))
    return pollyufc_fail(error, "the client sent more than %d messages in a second",
                         POLLYUFC_MAX_MESSAGES_PER_SECOND);
  if (message->verb != POLLYUFC_VERB_WAKE)
    return command_obey(governor, session, message, now_ns, error) ||
           pollyufc_refusal_send(session->fd, error);
  if (!session->client)
    return pollyufc_fail(error, "the client sent a wake before it joined");
  pollyufc_client_wake(session->client, now_ns);
  return true;
}

static bool process_has_ended(const struct pollyufc_session *session) {
  struct pollfd entry = {.fd = session->process_fd, .events = POLLIN};
  return session->process_fd >= 0 && poll(&entry, 1, 0) > 0;
}

void pollyufc_governor_serve(struct pollyufc_governor *governor, struct pollyufc_session *session,
                             int64_t now_ns) {
  for (unsigned i = 0; i < MESSAGES_PER_TURN && !session->has_ended && !session->awaits_status;
       i++) {
    struct pollyufc_message message;
    struct pollyufc_request_table *table;
    struct pollyufc_error error;
    enum pollyufc_receipt receipt = pollyufc_message_receive(session->fd, &message, &table, &error);
    if (receipt == POLLYUFC_RECEIPT_NONE && (i > 0 || !process_has_ended(session)))
      return;
    if (receipt == POLLYUFC_RECEIPT_NONE || receipt == POLLYUFC_RECEIPT_END)
      session_end(governor, session);
    else if (receipt == POLLYUFC_RECEIPT_MALFORMED ||
             !message_handle(governor, session, &message, table, now_ns, &error))
      pollyufc_governor_drop(governor, session, &error, now_ns);
  }
}
