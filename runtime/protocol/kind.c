#include "protocol/kind.h"

#include "support/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdalign.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MAX_FILES = 2 };

static const struct kind {
  const char *name;
  bool is_automatic;
  const char *files[MAX_FILES];
} kinds[] = {
    {.name = "auto"},
#define POLLYUFC_BACKEND(KIND, NAME, is_automatic, ...) {#NAME, is_automatic, {__VA_ARGS__}},
#include "protocol/backends.def"
    {.name = "off"},
};

const char *pollyufc_backend_kind_name(enum pollyufc_backend_kind kind) {
  return (unsigned)kind <= POLLYUFC_BACKEND_OFF ? kinds[kind].name : "unknown";
}

bool pollyufc_backend_kind_is_hardware(enum pollyufc_backend_kind kind) {
  return kinds[kind].files[0] != NULL;
}

bool pollyufc_backend_kind_parse(const char *text, enum pollyufc_backend_kind *kind,
                                 struct pollyufc_error *error) {
  static const char choices[] = "auto"
#define POLLYUFC_BACKEND(KIND, NAME, ...) ", " #NAME
#include "protocol/backends.def"
                                " and off";
  if (!text || !*text)
    text = kinds[POLLYUFC_BACKEND_AUTO].name;
  for (unsigned i = 0; i <= POLLYUFC_BACKEND_OFF; i++)
    if (pollyufc_name_is(text, kinds[i].name)) {
      *kind = i;
      return true;
    }
  return pollyufc_fail(error, "unknown back end '%.*s'; the choices are %s",
                       (int)strcspn(text, "\r\n"), text, choices);
}

bool pollyufc_path_format(char path[PATH_MAX], const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  int length = vsnprintf(path, PATH_MAX, format, arguments);
  va_end(arguments);
  if (length >= 0 && length < PATH_MAX)
    return true;
  errno = ENAMETOOLONG;
  return false;
}

bool pollyufc_device_path(char path[PATH_MAX], const char *root, const char *file) {
  bool is_beside = strncmp(file, "dev/", 4) == 0 || strncmp(file, "proc/", 5) == 0 ||
                   strncmp(file, "lib/", 4) == 0;
  bool is_real = strcmp(root, POLLYUFC_REAL_SYSFS_ROOT) == 0;
  return pollyufc_path_format(path, "%s/%s", is_beside && is_real ? "" : root, file);
}

/* Raises `*best` to the access that this process has to a file. */
static void file_check(const char *path, enum pollyufc_device_access *best,
                       struct pollyufc_error *error) {
  if (faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) == 0) {
    *best = POLLYUFC_ACCESS_WRITABLE;
  } else if (errno != ENOENT && errno != ENOTDIR && *best == POLLYUFC_ACCESS_ABSENT) {
    pollyufc_fail(error, "cannot write %.400s: %s", path, strerror(errno));
    *best = POLLYUFC_ACCESS_DENIED;
  }
}

/* Checks a file in each folder within `parent`. opendir would call malloc. */
static void folders_check(const char *parent, const char *file, enum pollyufc_device_access *best,
                          struct pollyufc_error *error) {
  int fd = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (fd < 0)
    return;
  alignas(struct dirent64) char entries[1024] = {0};
  char path[PATH_MAX];
  for (long count; *best != POLLYUFC_ACCESS_WRITABLE &&
                   (count = syscall(SYS_getdents64, fd, entries, sizeof entries)) > 0;)
    for (long at = 0; at < count; at += ((struct dirent64 *)(entries + at))->d_reclen) {
      const char *name = entries + at + offsetof(struct dirent64, d_name);
      if (name[0] != '.' && pollyufc_path_format(path, "%s%s%s", parent, name, file))
        file_check(path, best, error);
    }
  close(fd);
}

static void files_check(const char *root, const char *pattern, enum pollyufc_device_access *best,
                        struct pollyufc_error *error) {
  char parent[PATH_MAX];
  const char *rest = strchr(pattern, '*');
  if (!pollyufc_device_path(parent, root, pattern))
    return;
  if (!rest) {
    file_check(parent, best, error);
    return;
  }
  parent[strlen(parent) - strlen(rest)] = '\0';
  folders_check(parent, rest + 1, best, error);
}

static enum pollyufc_device_access kind_access(const struct kind *kind, const char *root,
                                               struct pollyufc_error *error) {
  enum pollyufc_device_access best =
      kind->files[0] ? POLLYUFC_ACCESS_ABSENT : POLLYUFC_ACCESS_WRITABLE;
  for (unsigned i = 0; i < MAX_FILES && kind->files[i]; i++)
    files_check(root, kind->files[i], &best, error);
  return best;
}

enum pollyufc_device_access pollyufc_backend_kind_resolve(enum pollyufc_backend_kind *kind,
                                                          const char *root,
                                                          struct pollyufc_error *error) {
  bool is_auto = *kind == POLLYUFC_BACKEND_AUTO;
  for (unsigned i = POLLYUFC_BACKEND_AUTO + 1; i < POLLYUFC_BACKEND_OFF; i++) {
    enum pollyufc_device_access access = (is_auto ? kinds[i].is_automatic : i == *kind)
                                             ? kind_access(&kinds[i], root, error)
                                             : POLLYUFC_ACCESS_ABSENT;
    if (access != POLLYUFC_ACCESS_ABSENT) {
      *kind = i;
      return access;
    }
  }
  char path[PATH_MAX];
  pollyufc_device_path(path, root, kinds[is_auto ? POLLYUFC_BACKEND_SYSFS : *kind].files[0]);
  pollyufc_fail(error, "no uncore control: there is no %.400s", path);
  return POLLYUFC_ACCESS_ABSENT;
}
