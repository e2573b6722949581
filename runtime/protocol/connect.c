#include "protocol/connect.h"

#include "protocol/spawn.h"
#include "support/clock.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* Ranks that start together race for the lock, and the winner listens microseconds later. A loser
 * tries again this often, a millisecond apart, before it runs on uncapped. */
enum { BUSY_TRIES = 20 };

static int name_connect(const struct pollyufc_state_dir *dir, const char *name) {
  int fd = pollyufc_state_dir_connect(dir, name);
  if (fd >= 0)
    return fd;
  return errno == EAGAIN ? POLLYUFC_CONNECT_BUSY : POLLYUFC_CONNECT_FAILED;
}

/* Whether a governor of some other device will do: a program with a mock device wants that one. */
static bool endpoint_takes_service(const struct pollyufc_endpoint *endpoint) {
  struct pollyufc_error ignored;
  return endpoint->has_named_folder && endpoint->kind != POLLYUFC_BACKEND_SIMULATE &&
         (!endpoint->is_mock ||
          pollyufc_endpoint_access(endpoint, &ignored) == POLLYUFC_ACCESS_ABSENT);
}

static int folder_connect(const struct pollyufc_endpoint *endpoint, unsigned folder_index) {
  struct pollyufc_state_dir dir;
  struct pollyufc_error ignored;
  if (!pollyufc_state_dir_open(&dir, endpoint, folder_index, false, &ignored))
    return POLLYUFC_CONNECT_FAILED;
  int fd = POLLYUFC_CONNECT_FAILED;
  if (endpoint->kind == POLLYUFC_BACKEND_SIMULATE)
    fd = name_connect(&dir, POLLYUFC_SHARED_SIMULATOR_NAME);
  if (fd == POLLYUFC_CONNECT_FAILED)
    fd = name_connect(&dir, endpoint->name);
  if (fd == POLLYUFC_CONNECT_FAILED && endpoint_takes_service(endpoint))
    fd = name_connect(&dir, POLLYUFC_SERVICE_ALIAS);
  pollyufc_state_dir_close(&dir);
  return fd;
}

int pollyufc_connect(const struct pollyufc_endpoint *endpoint, struct pollyufc_error *error) {
  int fd = POLLYUFC_CONNECT_FAILED;
  for (unsigned i = 0; i < endpoint->folder_count && fd == POLLYUFC_CONNECT_FAILED; i++)
    fd = folder_connect(endpoint, i);
  if (fd < 0)
    pollyufc_fail(error, "%s in %.400s",
                  fd == POLLYUFC_CONNECT_BUSY ? "the governor is swamped"
                                              : "no governor is running",
                  endpoint->folders[0]);
  return fd;
}

/* The starter locks and listens, and hands both over, so that nobody waits for the governor. */
static int dir_start(struct pollyufc_state_dir *dir, const struct pollyufc_endpoint *endpoint,
                     const char *program, struct pollyufc_error *error) {
  if (!pollyufc_state_dir_lock(dir, error))
    return errno == EWOULDBLOCK ? POLLYUFC_CONNECT_BUSY : POLLYUFC_CONNECT_FAILED;
  if (!pollyufc_state_dir_listen(dir, error) ||
      !pollyufc_governor_spawn(program, endpoint, dir, error)) {
    pollyufc_state_dir_vacate(dir);
    return POLLYUFC_CONNECT_FAILED;
  }
  int fd = name_connect(dir, dir->name);
  if (fd < 0)
    pollyufc_fail(error, "cannot reach the new governor: %s", strerror(errno));
  return fd;
}

static int folder_start(const struct pollyufc_endpoint *endpoint, unsigned folder_index,
                        const char *program, struct pollyufc_error *error) {
  struct pollyufc_state_dir dir;
  if (!pollyufc_state_dir_open(&dir, endpoint, folder_index, true, error))
    return POLLYUFC_CONNECT_FAILED;
  int fd = dir_start(&dir, endpoint, program, error);
  pollyufc_state_dir_close(&dir);
  return fd;
}

static int connect_or_start_once(const struct pollyufc_endpoint *endpoint, const char *program,
                                 struct pollyufc_error *error) {
  int fd = POLLYUFC_CONNECT_FAILED;
  for (unsigned i = 0; i < endpoint->folder_count && fd == POLLYUFC_CONNECT_FAILED; i++) {
    fd = folder_connect(endpoint, i);
    if (fd == POLLYUFC_CONNECT_BUSY)
      pollyufc_fail(error, "the governor is swamped");
    else if (fd == POLLYUFC_CONNECT_FAILED && pollyufc_spawn_check(endpoint, program, error))
      fd = folder_start(endpoint, i, program, error);
  }
  return fd;
}

int pollyufc_connect_or_start(const struct pollyufc_endpoint *endpoint, const char *program,
                              struct pollyufc_error *error) {
  int fd = connect_or_start_once(endpoint, program, error);
  for (unsigned i = 0; i < BUSY_TRIES && fd == POLLYUFC_CONNECT_BUSY; i++) {
    pollyufc_clock_sleep(POLLYUFC_MS);
    fd = connect_or_start_once(endpoint, program, error);
  }
  return fd;
}

struct pollyufc_message pollyufc_message_make(const struct pollyufc_endpoint *endpoint,
                                              enum pollyufc_verb verb) {
  return (struct pollyufc_message){.magic = POLLYUFC_PROTOCOL_MAGIC,
                                   .version = POLLYUFC_PROTOCOL_VERSION,
                                   .verb = verb,
                                   .backend = endpoint->kind,
                                   .min_khz = endpoint->min_khz,
                                   .max_khz = endpoint->max_khz};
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

/* A refusal may lie behind the reset that its sender's closing caused. */
static ssize_t packet_receive(int fd, struct msghdr *packet) {
  ssize_t count = recvmsg(fd, packet, MSG_DONTWAIT);
  return count < 0 && errno == ECONNRESET ? recvmsg(fd, packet, MSG_DONTWAIT) : count;
}

static bool reply_check(const struct pollyufc_reply *reply, ssize_t count, size_t answer_bytes,
                        struct pollyufc_error *error) {
  if (count <= 0)
    return pollyufc_fail(error, "the governor has gone");
  if (reply->magic == POLLYUFC_PROTOCOL_MAGIC && reply->version != POLLYUFC_PROTOCOL_VERSION)
    return pollyufc_fail(error, "the governor speaks protocol version %u, and this pollyufc %d",
                         reply->version, POLLYUFC_PROTOCOL_VERSION);
  return (reply->magic == POLLYUFC_PROTOCOL_MAGIC &&
          (size_t)count == sizeof *reply + (reply->is_refused ? 0 : answer_bytes)) ||
         pollyufc_fail(error, "the governor's answer is malformed");
}

enum pollyufc_reply_kind pollyufc_reply_receive(int fd, void *answer, size_t answer_bytes,
                                                struct pollyufc_error *error) {
  struct pollyufc_reply reply = {0};
  struct iovec parts[] = {{&reply, sizeof reply}, {answer, answer_bytes}};
  struct msghdr packet = {.msg_iov = parts, .msg_iovlen = 2};
  if (!reply_check(&reply, packet_receive(fd, &packet), answer_bytes, error))
    return POLLYUFC_REPLY_LOST;
  if (!reply.is_refused)
    return POLLYUFC_REPLY_ANSWERED;
  pollyufc_fail(error, "%.*s", (int)sizeof reply.error.message - 1, reply.error.message);
  return POLLYUFC_REPLY_REFUSED;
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
