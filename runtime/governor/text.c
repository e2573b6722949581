#include "governor/text.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool pollyufc_text_read(char *text, size_t capacity, const char *path_format, ...) {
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
  while (length > 0 && isspace((unsigned char)text[length - 1]))
    length--;
  text[length] = '\0';
  return true;
}

bool pollyufc_text_scan_number(const char **text, uint32_t *number) {
  if (!isdigit((unsigned char)**text))
    return false;
  char *end;
  unsigned long long value = strtoull(*text, &end, 10);
  *text = end;
  *number = value;
  return value <= UINT32_MAX;
}

bool pollyufc_text_skip(const char **text, const char *word) {
  if (strncmp(*text, word, strlen(word)) != 0)
    return false;
  *text += strlen(word);
  return true;
}

bool pollyufc_text_read_number(const char *folder, const char *file, uint32_t *number) {
  char text[32];
  if (!pollyufc_text_read(text, sizeof text, "%s/%s", folder, file))
    return false;
  const char *rest = text;
  if (pollyufc_text_scan_number(&rest, number) && !*rest)
    return true;
  errno = ENODATA;
  return false;
}
