#include "governor/log.h"

#include <fcntl.h>
#include <unistd.h>

static const struct pollyufc_state_dir *diversion;

void pollyufc_log_divert(const struct pollyufc_state_dir *dir) { diversion = dir; }

static void diversion_open(void) {
  struct pollyufc_file_name file = pollyufc_file_name(diversion->name, "log");
  unlinkat(diversion->folder_fd, file.text, 0);
  int fd = openat(diversion->folder_fd, file.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
  diversion = NULL;
  if (fd < 0)
    return;
  dup2(fd, STDERR_FILENO);
  close(fd);
}

void pollyufc_log(const char *format, ...) {
  if (diversion)
    diversion_open();
  char line[2 * PATH_MAX];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(line, sizeof line, format, arguments);
  va_end(arguments);
  fprintf(stderr, "pollyufc: %s\n", line);
}
