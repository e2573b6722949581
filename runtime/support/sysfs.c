#include "support/sysfs.h"

#include "support/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

const char *pollyufc_sysfs_root(void) {
  const char *root = secure_getenv("POLLYUFC_SYSFS_ROOT");
  return root && *root ? root : "/sys";
}

bool pollyufc_sysfs_read(char *text, size_t capacity, const char *path_format, ...) {
  char path[PATH_MAX + 1]; /* A path that was cut short is then one that open refuses. */
  va_list arguments;
  va_start(arguments, path_format);
  vsnprintf(path, sizeof path, path_format, arguments);
  va_end(arguments);
  int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (fd < 0)
    return false;
  ssize_t length = read(fd, text, capacity - 1);
  int cause = errno;
  close(fd);
  errno = cause;
  if (length < 0)
    return false;
  text[length] = '\0';
  pollyufc_text_trim(text);
  return true;
}

bool pollyufc_sysfs_read_number64(const char *folder, const char *file, uint64_t *number) {
  char text[32];
  if (!pollyufc_sysfs_read(text, sizeof text, "%s/%s", folder, file))
    return false;
  const char *rest = text;
  errno = ENODATA;
  return pollyufc_text_scan_number64(&rest, number) && !*rest;
}

bool pollyufc_sysfs_read_number(const char *folder, const char *file, uint32_t *number) {
  uint64_t wide;
  if (!pollyufc_sysfs_read_number64(folder, file, &wide) || wide > UINT32_MAX)
    return false;
  *number = (uint32_t)wide;
  return true;
}
