#include "client/trace_file.h"

#include "client/guest.h"
#include "client/trace_path.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

static const char HEAD[] = "{\"traceEvents\":[";
static const char TAIL[] = "\n]}\n";

static struct {
  char *pattern;
  char *folder; /* The working one at the start, for a relative pattern. */
  unsigned rank;
  int64_t load_ns;
  bool is_forked;
  bool is_finished;
  int descriptor;
  struct stat identity;
  off_t end; /* Where the tail starts. */
} file = {.descriptor = -1};

void pollyufc_trace_file_note_load(void) { file.load_ns = pollyufc_clock_ns(CLOCK_REALTIME); }

/* The caller frees the path. `is_shared` says that the plain name is another process's. */
static char *path_make(bool is_shared, struct pollyufc_error *error) {
  bool has_process_id;
  char *name = pollyufc_trace_path_expand(file.pattern, file.rank, &has_process_id, error);
  if (!name)
    return NULL;
  char suffix[16] = "";
  if (is_shared || (file.is_forked && !has_process_id))
    snprintf(suffix, sizeof suffix, ".%d", getpid());
  char *path;
  if (asprintf(&path, "%s%s%s%s", file.folder ? file.folder : "", file.folder ? "/" : "", name,
               suffix) < 0) {
    pollyufc_fail(error, "out of memory");
    path = NULL;
  }
  free(name);
  return path;
}

/* Where the file system has no locks, the time alone decides. */
static bool file_is_free(void) {
  if (flock(file.descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    return false;
  struct stat now;
  return fstat(file.descriptor, &now) == 0 &&
         (now.st_size == 0 ||
          now.st_mtim.tv_sec * INT64_C(1000000000) + now.st_mtim.tv_nsec < file.load_ns);
}

static void file_close(void) {
  if (file.descriptor >= 0)
    close(file.descriptor);
  file.descriptor = -1;
}

/* The descriptor keeps clear of the standard three, which the host may have closed. */
static bool file_open_path(bool is_shared, struct pollyufc_error *error) {
  char *path = path_make(is_shared, error);
  if (!path)
    return false;
  file.descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK | O_NOCTTY, 0666);
  if (file.descriptor >= 0 && file.descriptor <= STDERR_FILENO) {
    int higher = fcntl(file.descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    file_close();
    file.descriptor = higher;
  }
  bool opened =
      file.descriptor >= 0 && fstat(file.descriptor, &file.identity) == 0
          ? S_ISREG(file.identity.st_mode) || pollyufc_fail(error, "%s is not a regular file", path)
          : pollyufc_fail(error, "cannot write %s: %s", path, strerror(errno));
  free(path);
  if (!opened)
    file_close();
  return opened;
}

/* A write past the limit on file sizes would kill the host by SIGXFSZ. */
static bool file_write(const char *text, size_t byte_count) {
  struct iovec parts[] = {{(void *)text, byte_count}, {(void *)TAIL, sizeof TAIL - 1}};
  size_t total = byte_count + sizeof TAIL - 1;
  struct rlimit limit;
  errno = EFBIG;
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && file.end + total > limit.rlim_cur)
    return false;
  errno = ENOSPC;
  if (pwritev(file.descriptor, parts, 2, file.end) != (ssize_t)total)
    return false;
  file.end += byte_count;
  return true;
}

static bool file_create(struct pollyufc_error *error) {
  if (!file_open_path(false, error))
    return false;
  if (!file_is_free()) {
    file_close();
    if (!file_open_path(true, error))
      return false;
  }
  file.end = 0;
  return (ftruncate(file.descriptor, 0) == 0 && file_write(HEAD, sizeof HEAD - 1)) ||
         pollyufc_fail(error, "cannot write %s: %s", file.pattern, strerror(errno));
}

bool pollyufc_trace_file_open(const char *pattern, unsigned rank, struct pollyufc_error *error) {
  file.pattern = strdup(pattern);
  file.folder = *pattern == '/' ? NULL : getcwd(NULL, 0);
  file.rank = rank;
  return file.pattern ? file_create(error) : pollyufc_fail(error, "out of memory");
}

/* A host may close all descriptors, and get the same number for a file of its own. */
static bool file_is_still_ours(void) {
  struct stat now;
  return fstat(file.descriptor, &now) == 0 && now.st_dev == file.identity.st_dev &&
         now.st_ino == file.identity.st_ino;
}

/* After a failed write the tail is put back where it was. */
static bool file_extend(const char *events, size_t byte_count, struct pollyufc_error *error) {
  if (!file_is_still_ours())
    return pollyufc_fail(error, "the program closed its file");
  bool is_first = file.end == sizeof HEAD - 1;
  if (file_write(events + is_first, byte_count - is_first))
    return true;
  pollyufc_fail(error, "%s", strerror(errno));
  if (ftruncate(file.descriptor, file.end) == 0)
    file_write("", 0);
  return false;
}

void pollyufc_trace_file_append(const char *events, size_t byte_count) {
  if (file.is_finished || !byte_count)
    return;
  struct pollyufc_error error;
  file.is_finished =
      !(file.descriptor >= 0 || file_create(&error)) || !file_extend(events, byte_count, &error);
  if (file.is_finished)
    pollyufc_warn("POLLYUFC_TRACE: the trace stops here: %s", error.message);
}

static void file_let_go(void) {
  if (file.descriptor >= 0 && !file_is_still_ours())
    file.descriptor = -1;
  file_close();
}

void pollyufc_trace_file_after_fork(void) {
  file_let_go();
  file.is_forked = true;
}

void pollyufc_trace_file_finish(void) {
  file_let_go();
  file.is_finished = true;
}
