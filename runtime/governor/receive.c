#include "governor/receive.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

/* A read of memory that can shrink, or of huge pages that cannot be had, would kill the governor.
 * The seals come first, as only a memfd has any: a stat might wait on the client's file system. */
static struct pollyufc_request_table *table_map(int fd) {
  struct stat status;
  struct statfs system;
  int seals = fcntl(fd, F_GET_SEALS);
  if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstatfs(fd, &system) != 0 ||
      system.f_type != TMPFS_MAGIC || fstat(fd, &status) != 0 ||
      status.st_size != sizeof(struct pollyufc_request_table))
    return NULL;
  void *table = mmap(NULL, status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  return table == MAP_FAILED ? NULL : table;
}

void pollyufc_request_table_unmap(struct pollyufc_request_table *table) {
  if (table)
    munmap(table, sizeof *table);
}

enum { MAX_CLOSERS = 32 };

static atomic_uint closer_count;

static void *closer_run(void *fd) {
  close((intptr_t)fd);
  closer_count--;
  return NULL;
}

/* Closing a file waits for its file system, which may be the client's own, through FUSE. So all but
 * memory and sockets are closed by a thread that the governor can do without. */
static void passed_descriptor_close(int fd) {
  int type;
  socklen_t size = sizeof type;
  pthread_t closer;
  closer_count++;
  if (fcntl(fd, F_GET_SEALS) < 0 && getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &size) != 0 &&
      pthread_create(&closer, NULL, closer_run, (void *)(intptr_t)fd) == 0)
    pthread_detach(closer);
  else
    closer_run((void *)(intptr_t)fd);
}

/* The descriptor that came along, or -1. There is room for one; the kernel drops any more. */
static int packet_descriptor(const struct msghdr *packet) {
  int fd = -1;
  const struct cmsghdr *header = CMSG_FIRSTHDR(packet);
  if (header && header->cmsg_type == SCM_RIGHTS && header->cmsg_len == CMSG_LEN(sizeof fd))
    memcpy(&fd, CMSG_DATA(header), sizeof fd);
  return fd;
}

static bool message_check(const struct pollyufc_message *message, size_t byte_count, int flags,
                          bool has_descriptor, struct pollyufc_error *error) {
  if (byte_count < offsetof(struct pollyufc_message, verb) ||
      message->magic != POLLYUFC_PROTOCOL_MAGIC)
    return pollyufc_fail(error, "the message is not in the governor's protocol");
  if (message->version != POLLYUFC_PROTOCOL_VERSION)
    return pollyufc_fail(error, "the client speaks protocol version %u, and the governor %d",
                         message->version, POLLYUFC_PROTOCOL_VERSION);
  if (byte_count != sizeof *message || flags & (MSG_TRUNC | MSG_CTRUNC))
    return pollyufc_fail(error, "the message has the wrong size");
  if (message->verb < POLLYUFC_VERB_JOIN || message->verb >= POLLYUFC_VERB_END ||
      message->backend >= POLLYUFC_BACKEND_OFF)
    return pollyufc_fail(error, "the message asks for something unknown");
  if (has_descriptor != (message->verb == POLLYUFC_VERB_JOIN))
    return pollyufc_fail(error, "a join must carry one descriptor, and other messages none");
  return true;
}

enum pollyufc_receipt pollyufc_message_receive(int fd, struct pollyufc_message *message,
                                               struct pollyufc_request_table **table,
                                               struct pollyufc_error *error) {
  alignas(struct cmsghdr) char control[CMSG_LEN(sizeof(int))];
  struct iovec data = {message, sizeof *message};
  struct msghdr packet = {
      .msg_iov = &data, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
  if (closer_count >= MAX_CLOSERS)
    packet.msg_controllen = 0; /* The kernel then drops descriptors, without that wait. */
  *table = NULL;
  ssize_t count = recvmsg(fd, &packet, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
  if (count < 0)
    return errno == EAGAIN || errno == EINTR ? POLLYUFC_RECEIPT_NONE : POLLYUFC_RECEIPT_END;
  int passed_fd = packet_descriptor(&packet);
  bool is_sound = message_check(message, count, packet.msg_flags, passed_fd >= 0, error);
  if (is_sound && passed_fd >= 0) {
    *table = table_map(passed_fd);
    is_sound =
        *table || pollyufc_fail(error, "the request table is no sealed memfd of the right size");
  }
  if (passed_fd >= 0)
    passed_descriptor_close(passed_fd);
  if (count == 0)
    return POLLYUFC_RECEIPT_END;
  return is_sound ? POLLYUFC_RECEIPT_MESSAGE : POLLYUFC_RECEIPT_MALFORMED;
}

static bool reply_send(int fd, const char *refusal, const void *answer, size_t answer_bytes) {
  struct pollyufc_reply reply = {.magic = POLLYUFC_PROTOCOL_MAGIC,
                                 .version = POLLYUFC_PROTOCOL_VERSION,
                                 .is_refused = refusal != NULL};
  if (refusal)
    pollyufc_fail(&reply.error, "%s", refusal);
  struct iovec parts[] = {{&reply, sizeof reply}, {(void *)answer, answer_bytes}};
  struct msghdr packet = {.msg_iov = parts, .msg_iovlen = 2};
  return sendmsg(fd, &packet, MSG_DONTWAIT | MSG_NOSIGNAL) >= 0;
}

bool pollyufc_reply_send(int fd, const void *answer, size_t answer_bytes) {
  return reply_send(fd, NULL, answer, answer_bytes);
}

bool pollyufc_refusal_send(int fd, const struct pollyufc_error *error) {
  return reply_send(fd, error->message, NULL, 0);
}
