#include "client/trace_file.h"

#include "client/guest.h"
#include "client/trace_path.h"
#include "protocol/state_dir.h"
#include "support/clock.h"
#include "support/sysfs.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

enum { OPEN_FLAGS = O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY, SUFFIX_BYTES = 32 };

static const char HEAD[] = "{\"traceEvents\":[\n";
static const char TAIL[] = "\n]}\n";

static struct {
  const char *pattern;
  unsigned rank;
  bool is_forked;
  bool has_stopped;
  bool is_open;
  int descriptor;
  struct stat identity;
  off_t end;             /* Where the tail starts; 0 before the first write. */
  char folder[PATH_MAX]; /* The working one at the start. */
  char path[PATH_MAX + SUFFIX_BYTES];
} file;

/* The lock tells other processes that the file is being written. */
static int path_create(const char *path) {
  int descriptor = open(path, OPEN_FLAGS | O_CREAT | O_EXCL, 0666);
  if (descriptor < 0 || flock(descriptor, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
    return descriptor;
  close(descriptor);
  errno = EEXIST;
  return -1;
}

/* Creates the first of PATH<infix>.ID, PATH<infix>.ID.1 and so on that is free, and leaves its name
 * in `path`. */
static int path_create_beside(char *path, const char *infix, long process_id) {
  char *end = path + strlen(path);
  end += snprintf(end, SUFFIX_BYTES / 2, "%s.%u", infix, (unsigned)process_id);
  int descriptor = path_create(path);
  for (unsigned number = 1; descriptor < 0 && errno == EEXIST; number++) {
    snprintf(end, SUFFIX_BYTES / 2, ".%u", number);
    descriptor = path_create(path);
  }
  return descriptor;
}

/* The process that wrote a trace, or 0. */
static long trace_process_id(int descriptor) {
  char head[128] = "";
  const char *id =
      pread(descriptor, head, sizeof head - 1, 0) > 0 ? strstr(head, "\"pid\":") : NULL;
  return id ? strtol(id + strlen("\"pid\":"), NULL, 10) : 0;
}

/* Whether a file holds something other than a trace, such as the program's input. */
static bool path_is_foreign(const char *path) {
  char head[128] = "";
  int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  if (descriptor < 0)
    return false;
  ssize_t byte_count = read(descriptor, head, sizeof head - 1);
  close(descriptor);
  return byte_count > 0 && !strstr(head, "\"traceEvents\"");
}

/* Whether a file was written after this process began, which an exec does not change. */
static bool file_is_younger(const struct stat *status) {
  enum { START_FIELD = 22 };
  char text[1024];
  const char *field =
      pollyufc_sysfs_read(text, sizeof text, "/proc/self/stat") ? strrchr(text, ')') : NULL;
  for (int i = 2; field && i < START_FIELD; i++)
    field = strchr(field + 1, ' ');
  double age = pollyufc_clock_read_seconds(CLOCK_BOOTTIME) -
               (field ? strtod(field, NULL) / (double)sysconf(_SC_CLK_TCK) : 0);
  return (double)status->st_mtim.tv_sec + (double)status->st_mtim.tv_nsec * 1e-9 + 0.01 >=
         pollyufc_clock_read_seconds(CLOCK_REALTIME) - age;
}

/* Renames the file that has the path, or that it links to, and creates a new one in its place. */
static int path_move_aside(const char *path, long process_id) {
  char real[PATH_MAX], aside[PATH_MAX + SUFFIX_BYTES];
  if (!realpath(path, real))
    return -1;
  memcpy(aside, real, strlen(real) + 1);
  int placeholder = path_create_beside(aside, ".old", process_id);
  if (placeholder < 0)
    return -1;
  close(placeholder);
  if (rename(real, aside) == 0)
    return path_create(real);
  unlink(aside);
  return -1;
}

/* Takes a path that exists: the name belongs to the latest run. Fails if the file is part of this
 * run, as another process's or as this one's before an exec. */
static int path_take_over(const char *path) {
  int old = open(path, OPEN_FLAGS | O_CREAT, 0666), descriptor = -1;
  if (old < 0)
    return -1;
  bool is_locked = flock(old, LOCK_EX | LOCK_NB) == 0;
  struct stat status;
  if ((is_locked || errno != EWOULDBLOCK) && fstat(old, &status) == 0) {
    if (is_locked && status.st_size == 0)
      return old;
    long process_id = trace_process_id(old);
    if (process_id != getpid() || !file_is_younger(&status))
      descriptor = path_move_aside(path, process_id);
  }
  close(old);
  return descriptor;
}

/* On failure, errno is 0 for a path that cannot be a trace's. */
static bool file_create(struct pollyufc_error *error) {
  bool has_process_id;
  struct stat status;
  if (!pollyufc_trace_path_expand(file.path, file.folder, file.pattern, file.rank, &has_process_id,
                                  error)) {
    errno = 0;
    return false;
  }
  if (stat(file.path, &status) == 0 && !S_ISREG(status.st_mode)) {
    pollyufc_fail(error, "%.400s is not a regular file", file.path);
    errno = 0;
    return false;
  }
  errno = EEXIST;
  int descriptor = file.is_forked && !has_process_id ? -1 : path_create(file.path);
  if (descriptor < 0 && errno == EEXIST) {
    bool owns_name = !file.is_forked && !has_process_id;
    bool is_foreign = owns_name && path_is_foreign(file.path);
    descriptor = owns_name && !is_foreign ? path_take_over(file.path) : -1;
    if (descriptor < 0)
      descriptor = path_create_beside(file.path, "", getpid());
    if (descriptor >= 0 && is_foreign)
      pollyufc_warn("POLLYUFC_TRACE names a file that is no trace, so the trace is %s", file.path);
  }
  file.descriptor = pollyufc_descriptor_raise(descriptor);
  file.is_open = file.descriptor >= 0 && fstat(file.descriptor, &file.identity) == 0;
  file.end = 0;
  return file.is_open ||
         pollyufc_fail(error, "cannot write %.400s: %s", file.path, strerror(errno));
}

void pollyufc_trace_file_stop(const char *reason) {
  if (!file.has_stopped)
    pollyufc_warn("POLLYUFC_TRACE: the trace stops here: %s", reason);
  file.has_stopped = true;
}

bool pollyufc_trace_file_open(const char *pattern, unsigned rank, struct pollyufc_error *error) {
  if (!*file.folder && !getcwd(file.folder, sizeof file.folder))
    file.folder[0] = '.';
  file.pattern = pattern;
  file.rank = rank;
  file.has_stopped = false;
  if (file_create(error))
    return true;
  if (!errno || errno == ENOENT || errno == ENOTDIR || errno == ENAMETOOLONG)
    return false;
  pollyufc_trace_file_stop(error->message);
  return true;
}

/* A host may close all descriptors, and get the same number for a file of its own. */
static bool descriptor_is_ours(int descriptor) {
  struct stat now;
  return fstat(descriptor, &now) == 0 && now.st_dev == file.identity.st_dev &&
         now.st_ino == file.identity.st_ino;
}

static bool file_reopen(struct pollyufc_error *error) {
  int descriptor = pollyufc_descriptor_raise(open(file.path, OPEN_FLAGS));
  if (descriptor >= 0 && descriptor_is_ours(descriptor)) {
    flock(descriptor, LOCK_EX | LOCK_NB);
    file.descriptor = descriptor;
    return true;
  }
  if (descriptor >= 0)
    close(descriptor);
  return pollyufc_fail(error, "the program closed its file, which cannot be opened again");
}

/* A write past the limit on file sizes would kill the host by SIGXFSZ. */
static bool file_put(off_t offset, const char *text, size_t byte_count, bool has_tail) {
  struct iovec parts[] = {{(void *)text, byte_count}, {(void *)TAIL, has_tail ? strlen(TAIL) : 0}};
  size_t total = byte_count + parts[1].iov_len;
  struct rlimit limit;
  errno = EFBIG;
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && offset + total > limit.rlim_cur)
    return false;
  errno = ENOSPC;
  if (pwritev(file.descriptor, parts, 2, offset) != (ssize_t)total)
    return false;
  if (has_tail)
    file.end = offset + (off_t)byte_count;
  return true;
}

/* After a failed write the tail is put back where it was. */
static bool file_extend(const char *header, const char *events, size_t byte_count,
                        struct pollyufc_error *error) {
  char head[sizeof HEAD + POLLYUFC_TRACE_HEADER_BYTES];
  size_t head_bytes =
      snprintf(head, sizeof head, "%s%-*s", HEAD, POLLYUFC_TRACE_HEADER_BYTES, header);
  if ((file.end || file_put(0, head, head_bytes, true)) &&
      file_put(file.end, events, byte_count, true) && file_put(0, head, head_bytes, false))
    return true;
  pollyufc_fail(error, "%s", strerror(errno));
  if (ftruncate(file.descriptor, file.end) == 0 && file.end)
    file_put(file.end, "", 0, true);
  return false;
}

void pollyufc_trace_file_write(const char *header, const char *events, size_t byte_count) {
  struct pollyufc_error error;
  if (file.has_stopped)
    return;
  bool is_ready = file.is_open ? descriptor_is_ours(file.descriptor) || file_reopen(&error)
                               : file_create(&error);
  if (!is_ready || !file_extend(header, events, byte_count, &error))
    pollyufc_trace_file_stop(error.message);
}

void pollyufc_trace_file_close(bool removes) {
  if (file.is_open && descriptor_is_ours(file.descriptor)) {
    if (removes)
      unlink(file.path);
    close(file.descriptor);
  }
  file.is_open = false;
}

void pollyufc_trace_file_after_fork(void) {
  pollyufc_trace_file_close(false);
  file.is_forked = true;
}
