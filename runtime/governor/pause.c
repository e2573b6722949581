/* The file stands for one pause, and each of its bytes for one more. */
#include "governor/pause.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

uint32_t pollyufc_pause_read(const struct pollyufc_state_dir *dir,
                             const struct pollyufc_endpoint *endpoint) {
  struct stat status;
  struct pollyufc_file_name file = pollyufc_file_name(endpoint->family, "paused");
  return fstatat(dir->folder_fd, file.text, &status, 0) == 0 ? status.st_size + 1 : 0;
}

uint32_t pollyufc_pause_find(const struct pollyufc_endpoint *endpoint) {
  uint32_t count = 0;
  for (unsigned i = 0; i < endpoint->folder_count && count == 0; i++) {
    struct pollyufc_state_dir dir;
    struct pollyufc_error ignored;
    if (pollyufc_state_dir_open(&dir, endpoint, i, false, &ignored))
      count = pollyufc_pause_read(&dir, endpoint);
    pollyufc_state_dir_close(&dir);
  }
  return count;
}

static bool count_store(int folder_fd, const char *file, uint32_t count) {
  if (count == 0)
    return unlinkat(folder_fd, file, 0) == 0 || errno == ENOENT;
  int fd = openat(folder_fd, file, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0644);
  if (fd < 0)
    return false;
  bool is_stored = ftruncate(fd, count - 1) == 0;
  return close(fd) == 0 && is_stored;
}

bool pollyufc_pause_count(const struct pollyufc_state_dir *dir,
                          const struct pollyufc_endpoint *endpoint, bool is_paused, uint32_t *count,
                          struct pollyufc_error *error) {
  struct pollyufc_file_name file = pollyufc_file_name(endpoint->family, "paused");
  *count = is_paused ? *count + 1 : *count - (*count > 0);
  return count_store(dir->folder_fd, file.text, *count) ||
         pollyufc_fail(error, "cannot change %.300s/%s: %s", dir->folder, file.text,
                       strerror(errno));
}
