/* For LD_PRELOAD: a write to a file whose path holds REFUSED_FILE fails with REFUSED_ERRNO,
 * although it opens. Linux's TPMI driver does that under a firmware lock, and msr-safe for a zero
 * mask. It also stands in for an old C library, and for the list of users. */
#include <errno.h>
#include <pwd.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool is_refused(int fd) {
  const char *file = getenv("REFUSED_FILE"), *cause = getenv("REFUSED_ERRNO");
  char link[32], path[4096] = "";
  snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
  if (!file || !cause || readlink(link, path, sizeof path - 1) < 0 || !strstr(path, file))
    return false;
  errno = (int)strtol(cause, NULL, 10);
  return true;
}

ssize_t refusing_write(int fd, const void *bytes, size_t count) __asm__("write");
ssize_t refusing_pwrite(int fd, const void *bytes, size_t count, off_t offset) __asm__("pwrite");

ssize_t refusing_write(int fd, const void *bytes, size_t count) {
  return is_refused(fd) ? -1 : syscall(SYS_write, fd, bytes, count);
}

ssize_t refusing_pwrite(int fd, const void *bytes, size_t count, off_t offset) {
  return is_refused(fd) ? -1 : syscall(SYS_pwrite64, fd, bytes, count, offset);
}

int old_fchmodat(int folder_fd, const char *path, mode_t mode, int flags) __asm__("fchmodat");
struct passwd *mock_getpwnam(const char *name) __asm__("getpwnam");

/* As in glibc before 2.32. */
int old_fchmodat(int folder_fd, const char *path, mode_t mode, int flags) {
  errno = ENOTSUP;
  return flags ? -1 : (int)syscall(SYS_fchmodat, folder_fd, path, mode);
}

/* Everyone's home is MOCK_HOME. */
struct passwd *mock_getpwnam(const char *name) {
  static struct passwd user;
  user = (struct passwd){.pw_name = (char *)name, .pw_dir = getenv("MOCK_HOME")};
  return user.pw_dir ? &user : NULL;
}
