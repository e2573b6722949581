#include "protocol/kind.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <strings.h>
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

/* In any letter case, and with any spaces around it. */
static bool text_is_name(const char *text, const char *name) {
  static const char spaces[] = " \t\r\n";
  text += strspn(text, spaces);
  size_t length = strlen(name);
  return strncasecmp(text, name, length) == 0 && !text[length + strspn(text + length, spaces)];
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
    if (text_is_name(text, kinds[i].name)) {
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
  bool is_beside = strncmp(file, "dev/", 4) == 0 || strncmp(file, "proc/", 5) == 0;
  bool is_real = strcmp(root, POLLYUFC_REAL_SYSFS_ROOT) == 0;
  return pollyufc_path_format(path, "%s/%s", is_beside && is_real ? "" : root, file);
}

/* Raises `*best` to the access that this process has to a file. */
static void file_check(const char *path, enum pollyufc_access *best, struct pollyufc_error *error) {
  if (faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) == 0) {
    *best = POLLYUFC_ACCESS_WRITABLE;
  } else if (errno != ENOENT && errno != ENOTDIR && *best == POLLYUFC_ACCESS_ABSENT) {
    pollyufc_fail(error, "cannot write %.400s: %s", path, strerror(errno));
    *best = POLLYUFC_ACCESS_DENIED;
  }
}

static void files_check(const char *root, const char *pattern, enum pollyufc_access *best,
                        struct pollyufc_error *error) {
  char parent[PATH_MAX], path[PATH_MAX];
  const char *rest = strchr(pattern, '*');
  if (!pollyufc_device_path(parent, root, pattern))
    return;
  if (!rest) {
    file_check(parent, best, error);
    return;
  }
  parent[strlen(parent) - strlen(rest)] = '\0';
  DIR *folder = opendir(parent);
  if (!folder)
    return;
  for (struct dirent *entry; *best != POLLYUFC_ACCESS_WRITABLE && (entry = readdir(folder));)
    if (entry->d_name[0] != '.' &&
        pollyufc_path_format(path, "%s%s%s", parent, entry->d_name, rest + 1))
      file_check(path, best, error);
  closedir(folder);
}

static enum pollyufc_access kind_access(const struct kind *kind, const char *root,
                                        struct pollyufc_error *error) {
  enum pollyufc_access best = kind->files[0] ? POLLYUFC_ACCESS_ABSENT : POLLYUFC_ACCESS_WRITABLE;
  for (unsigned i = 0; i < MAX_FILES && kind->files[i]; i++)
    files_check(root, kind->files[i], &best, error);
  return best;
}

enum pollyufc_access pollyufc_backend_kind_resolve(enum pollyufc_backend_kind *kind,
                                                   const char *root, struct pollyufc_error *error) {
  bool is_auto = *kind == POLLYUFC_BACKEND_AUTO;
  for (unsigned i = POLLYUFC_BACKEND_AUTO + 1; i < POLLYUFC_BACKEND_OFF; i++) {
    enum pollyufc_access access = (is_auto ? kinds[i].is_automatic : i == *kind)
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
