#include "governor/link/dial.h"

#include "governor/link/clock.h"
#include "governor/link/spawn.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/socket.h>
#include <unistd.h>

/* Ranks that start together race for the lock, and the winner listens microseconds later. A loser
 * tries again this often, a millisecond apart, before it runs on uncapped. */
enum { BUSY_TRIES = 20 };

static int name_dial(const struct pollyufc_place *place, const char *name) {
  int fd = pollyufc_place_connect(place, name);
  if (fd >= 0)
    return fd;
  return errno == EAGAIN ? POLLYUFC_DIAL_BUSY : POLLYUFC_DIAL_FAILED;
}

/* Whether a governor of some other device will do: a program with a mock device wants that one. */
static bool target_takes_service(const struct pollyufc_target *target) {
  struct pollyufc_error ignored;
  return target->has_named_folder && target->kind != POLLYUFC_BACKEND_SIMULATE &&
         (!target->is_mock || pollyufc_target_probe(target, &ignored) == POLLYUFC_ACCESS_ABSENT);
}

static int folder_dial(const struct pollyufc_target *target, unsigned folder_index) {
  struct pollyufc_place place;
  struct pollyufc_error ignored;
  if (!pollyufc_place_open(&place, target, folder_index, false, &ignored))
    return POLLYUFC_DIAL_FAILED;
  int fd = POLLYUFC_DIAL_FAILED;
  if (target->kind == POLLYUFC_BACKEND_SIMULATE)
    fd = name_dial(&place, POLLYUFC_SHARED_SIMULATOR_NAME);
  if (fd == POLLYUFC_DIAL_FAILED)
    fd = name_dial(&place, target->name);
  if (fd == POLLYUFC_DIAL_FAILED && target_takes_service(target))
    fd = name_dial(&place, POLLYUFC_SERVICE_ALIAS);
  pollyufc_place_close(&place);
  return fd;
}

int pollyufc_dial(const struct pollyufc_target *target, struct pollyufc_error *error) {
  int fd = POLLYUFC_DIAL_FAILED;
  for (unsigned i = 0; i < target->folder_count && fd == POLLYUFC_DIAL_FAILED; i++)
    fd = folder_dial(target, i);
  if (fd < 0)
    pollyufc_fail(error, "%s in %.400s",
                  fd == POLLYUFC_DIAL_BUSY ? "the governor is swamped" : "no governor is running",
                  target->folders[0]);
  return fd;
}

static bool target_may_start(const struct pollyufc_target *target, const char *program,
                             struct pollyufc_error *error) {
  struct pollyufc_error cause;
  enum pollyufc_access access = pollyufc_target_probe(target, &cause);
  if (access == POLLYUFC_ACCESS_ABSENT)
    return pollyufc_fail(error, "%s", cause.message);
  if (access == POLLYUFC_ACCESS_DENIED)
    return pollyufc_fail(error, "no governor is running, and this user %.400s", cause.message);
  if (getauxval(AT_SECURE))
    return pollyufc_fail(error, "no governor is running, and a set-uid program starts none");
  return *program ||
         pollyufc_fail(error, "cannot start a governor: pollyufc is neither in ../bin from the "
                              "runtime library nor on PATH");
}

/* The starter locks and listens, and hands both over, so that nobody waits for the governor. */
static int place_start(struct pollyufc_place *place, const struct pollyufc_target *target,
                       const char *program, struct pollyufc_error *error) {
  if (!pollyufc_place_lock(place, error))
    return errno == EWOULDBLOCK ? POLLYUFC_DIAL_BUSY : POLLYUFC_DIAL_FAILED;
  if (!pollyufc_place_listen(place, error) ||
      !pollyufc_governor_spawn(program, target, place, error)) {
    pollyufc_place_vacate(place);
    return POLLYUFC_DIAL_FAILED;
  }
  int fd = name_dial(place, place->name);
  if (fd < 0)
    pollyufc_fail(error, "cannot reach the new governor: %s", strerror(errno));
  return fd;
}

static int folder_start(const struct pollyufc_target *target, unsigned folder_index,
                        const char *program, struct pollyufc_error *error) {
  struct pollyufc_place place;
  if (!pollyufc_place_open(&place, target, folder_index, true, error))
    return POLLYUFC_DIAL_FAILED;
  int fd = place_start(&place, target, program, error);
  pollyufc_place_close(&place);
  return fd;
}

static int dial_or_start_once(const struct pollyufc_target *target, const char *program,
                              struct pollyufc_error *error) {
  int fd = POLLYUFC_DIAL_FAILED;
  for (unsigned i = 0; i < target->folder_count && fd == POLLYUFC_DIAL_FAILED; i++) {
    fd = folder_dial(target, i);
    if (fd == POLLYUFC_DIAL_BUSY)
      pollyufc_fail(error, "the governor is swamped");
    else if (fd == POLLYUFC_DIAL_FAILED && target_may_start(target, program, error))
      fd = folder_start(target, i, program, error);
  }
  return fd;
}

int pollyufc_dial_or_start(const struct pollyufc_target *target, const char *program,
                           struct pollyufc_error *error) {
  int fd = dial_or_start_once(target, program, error);
  for (unsigned i = 0; i < BUSY_TRIES && fd == POLLYUFC_DIAL_BUSY; i++) {
    pollyufc_clock_sleep(POLLYUFC_MS);
    fd = dial_or_start_once(target, program, error);
  }
  return fd;
}

struct pollyufc_message pollyufc_message_make(const struct pollyufc_target *target,
                                              enum pollyufc_verb verb) {
  return (struct pollyufc_message){.magic = POLLYUFC_PROTOCOL_MAGIC,
                                   .version = POLLYUFC_PROTOCOL_VERSION,
                                   .verb = verb,
                                   .backend = target->kind,
                                   .min_khz = target->min_khz,
                                   .max_khz = target->max_khz};
}

bool pollyufc_message_send(int fd, const struct pollyufc_message *message, int passed_fd) {
  alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof passed_fd)] = {0};
  struct iovec data = {(void *)message, sizeof *message};
  struct msghdr packet = {.msg_iov = &data, .msg_iovlen = 1};
  if (passed_fd >= 0) {
    packet.msg_control = control;
    packet.msg_controllen = sizeof control;
    struct cmsghdr *header = CMSG_FIRSTHDR(&packet);
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    header->cmsg_len = CMSG_LEN(sizeof passed_fd);
    memcpy(CMSG_DATA(header), &passed_fd, sizeof passed_fd);
  }
  return sendmsg(fd, &packet, MSG_DONTWAIT | MSG_NOSIGNAL) >= 0;
}

bool pollyufc_socket_await(int fd, int64_t deadline_ns) {
  struct pollfd entry = {.fd = fd, .events = POLLIN};
  int count;
  do
    count = poll(&entry, 1, pollyufc_clock_timeout_ms(deadline_ns));
  while (count < 0 && errno == EINTR);
  return count > 0;
}

bool pollyufc_socket_leave(int fd, int64_t deadline_ns) {
  shutdown(fd, SHUT_WR);
  return pollyufc_socket_await(fd, deadline_ns);
}
