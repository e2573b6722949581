#include "support/file.h"

#include "support/text.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static bool file_grow(struct pollyufc_file *file) {
  size_t bytes = file->mapping ? 2 * file->mapped_bytes : 1 << 16;
  char *mapping = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED)
    return false;
  if (file->mapping) {
    memcpy(mapping, file->mapping, file->length);
    munmap(file->mapping, file->mapped_bytes);
  }
  file->text = file->mapping = mapping;
  file->mapped_bytes = bytes;
  return true;
}

/* Returns 0 or an errno. */
static int file_fill(struct pollyufc_file *file, int fd, size_t max_bytes) {
  for (;;) {
    if (file->length + 1 >= file->mapped_bytes && !file_grow(file))
      return errno;
    char *end = file->mapping + file->length;
    ssize_t count = read(fd, end, file->mapped_bytes - file->length - 1);
    if (count < 0 && errno == EINTR)
      continue;
    if (count <= 0)
      return count ? errno : 0;
    file->length += (size_t)count;
    if (file->length > max_bytes)
      return EFBIG;
    if (memchr(end, 0, (size_t)count))
      return EILSEQ;
  }
}

static void file_refuse(const char *path, int cause, size_t max_bytes,
                        struct pollyufc_error *error) {
  bool is_mib = max_bytes >= 1 << 20;
  if (cause == EFBIG)
    pollyufc_fail(error, "%s: larger than the limit of %zu %s", path,
                  max_bytes >> (is_mib ? 20 : 10), is_mib ? "MiB" : "KiB");
  else if (cause == EILSEQ)
    pollyufc_fail(error, "%s: not UTF-8 text; if it is UTF-16, save it as UTF-8", path);
  else
    pollyufc_fail(error, "%s: %s", path, strerror(cause));
}

bool pollyufc_file_read(const char *path, size_t max_bytes, struct pollyufc_file *file,
                        struct pollyufc_error *error) {
  *file = (struct pollyufc_file){.text = ""};
  int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
  int cause = fd < 0 ? errno : file_fill(file, fd, max_bytes);
  if (fd >= 0)
    close(fd);
  if (cause) {
    pollyufc_file_free(file);
    file_refuse(path, cause, max_bytes, error);
    errno = cause;
  } else if (pollyufc_text_skip(&file->text, POLLYUFC_BYTE_ORDER_MARK)) {
    file->length -= strlen(POLLYUFC_BYTE_ORDER_MARK);
  }
  return !cause;
}

void pollyufc_file_free(struct pollyufc_file *file) {
  if (file->mapping)
    munmap(file->mapping, file->mapped_bytes);
  *file = (struct pollyufc_file){.text = ""};
}
