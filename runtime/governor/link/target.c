#include "governor/link/target.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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

uint64_t pollyufc_bytes_hash(const char *bytes, size_t count) {
  uint64_t hash = UINT64_C(0xcbf29ce484222325);
  for (size_t i = 0; i < count; i++)
    hash = (hash ^ (unsigned char)bytes[i]) * UINT64_C(0x100000001b3);
  return hash;
}

bool pollyufc_device_path(char path[PATH_MAX], const char *root, const char *device) {
  bool is_real = strcmp(root, POLLYUFC_REAL_SYSFS_ROOT) == 0;
  return pollyufc_path_format(path, "%s/dev/%s", is_real ? "" : root, device);
}

/* The absolute form of the path in `variable`, which need not exist, or else `fallback`. */
static bool path_from_variable(char path[PATH_MAX], const char *variable, const char *fallback,
                               struct pollyufc_error *error) {
  const char *text = secure_getenv(variable);
  if (!text || !*text)
    return pollyufc_path_format(path, "%s", fallback);
  char here[PATH_MAX];
  bool is_made = realpath(text, path) != NULL;
  if (!is_made && text[0] == '/')
    is_made = pollyufc_path_format(path, "%s", text);
  else if (!is_made)
    is_made = getcwd(here, sizeof here) && pollyufc_path_format(path, "%s/%s", here, text);
  if (!is_made)
    return pollyufc_fail(error, "cannot use %s: %s", variable, strerror(errno));
  return !strchr(path, '\n') || pollyufc_fail(error, "the path in %s has a line break", variable);
}

/* Whether this process can write in a folder, or could once it has made it. */
static bool folder_is_usable(const char *folder) {
  char path[PATH_MAX];
  pollyufc_path_format(path, "%s/", folder);
  for (char *slash = strrchr(path, '/'); slash; slash = strrchr(path, '/')) {
    slash[1] = '\0';
    if (faccessat(AT_FDCWD, path, W_OK | X_OK, AT_EACCESS) == 0)
      return true;
    if (errno != ENOENT)
      return false;
    slash[0] = '\0';
  }
  return false;
}

/* A folder that was named is the only one, unless that would keep a user from simulating. */
static bool target_needs_own_folder(const struct pollyufc_target *target) {
  return !target->has_named_folder ||
         (target->kind == POLLYUFC_BACKEND_SIMULATE && !folder_is_usable(target->folders[0]));
}

static void target_name(struct pollyufc_target *target) {
  if (target->kind == POLLYUFC_BACKEND_SIMULATE) {
    snprintf(target->family, sizeof target->family, "simulate-%u", geteuid());
    snprintf(target->name, sizeof target->name, "%s-%u-%u", target->family, target->min_khz,
             target->max_khz);
    return;
  }
  if (target->is_mock)
    snprintf(target->family, sizeof target->family, "tree-%016" PRIx64,
             pollyufc_bytes_hash(target->root, strlen(target->root)));
  else
    snprintf(target->family, sizeof target->family, POLLYUFC_HARDWARE_NAME);
  snprintf(target->name, sizeof target->name, "%s", target->family);
}

bool pollyufc_target_init(struct pollyufc_target *target, enum pollyufc_backend_kind kind,
                          uint32_t min_khz, uint32_t max_khz, struct pollyufc_error *error) {
  if (kind == POLLYUFC_BACKEND_OFF)
    return pollyufc_fail(error, "POLLYUFC_BACKEND is off");
  if (!path_from_variable(target->root, "POLLYUFC_SYSFS_ROOT", POLLYUFC_REAL_SYSFS_ROOT, error) ||
      !path_from_variable(target->folders[0], "POLLYUFC_STATE_DIR", "", error))
    return false;
  target->kind = kind;
  target->min_khz = min_khz;
  target->max_khz = max_khz;
  target->is_mock = strcmp(target->root, POLLYUFC_REAL_SYSFS_ROOT) != 0;
  target->has_named_folder = target->folders[0][0] != '\0';
  if (!target->has_named_folder)
    pollyufc_path_format(target->folders[0], POLLYUFC_SYSTEM_STATE_DIR);
  pollyufc_path_format(target->folders[1], "/tmp/pollyufc-%u", geteuid());
  target->folder_count = target_needs_own_folder(target) ? 2 : 1;
  target_name(target);
  return true;
}

bool pollyufc_target_check_folder(const struct pollyufc_target *target,
                                  struct pollyufc_error *error) {
  return target->folder_count > 1 || folder_is_usable(target->folders[0]) ||
         pollyufc_fail(error, "POLLYUFC_STATE_DIR: cannot write in %.400s: %s", target->folders[0],
                       strerror(errno));
}

static enum pollyufc_access file_probe(const char *path, struct pollyufc_error *error) {
  if (faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) == 0)
    return POLLYUFC_ACCESS_WRITABLE;
  if (errno == ENOENT || errno == ENOTDIR)
    return POLLYUFC_ACCESS_ABSENT;
  pollyufc_fail(error, "cannot write %s: %s", path, strerror(errno));
  return POLLYUFC_ACCESS_DENIED;
}

static enum pollyufc_access access_best(enum pollyufc_access a, enum pollyufc_access b) {
  return a > b ? a : b;
}

/* The best access to `file` in any folder within `parent`. */
static enum pollyufc_access folders_probe(const char *parent, const char *file,
                                          struct pollyufc_error *error) {
  enum pollyufc_access best = POLLYUFC_ACCESS_ABSENT;
  DIR *folder = opendir(parent);
  if (!folder)
    return best;
  char path[PATH_MAX];
  for (struct dirent *entry; best != POLLYUFC_ACCESS_WRITABLE && (entry = readdir(folder));)
    if (entry->d_name[0] != '.' &&
        pollyufc_path_format(path, "%s/%s/%s", parent, entry->d_name, file))
      best = access_best(best, file_probe(path, error));
  closedir(folder);
  return best;
}

static enum pollyufc_access sysfs_probe(const char *root, struct pollyufc_error *error) {
  char path[PATH_MAX];
  pollyufc_fail(error, "no uncore control: %s/" POLLYUFC_UNCORE_FOLDER " has no domain", root);
  if (!pollyufc_path_format(path, "%s/" POLLYUFC_UNCORE_FOLDER, root))
    return POLLYUFC_ACCESS_ABSENT;
  return folders_probe(path, "max_freq_khz", error);
}

static enum pollyufc_access msr_probe(const char *root, struct pollyufc_error *error) {
  char path[PATH_MAX];
  bool fits = pollyufc_device_path(path, root, "cpu");
  pollyufc_fail(error, "no uncore control: %s has no msr device; load the msr module", path);
  if (!fits)
    return POLLYUFC_ACCESS_ABSENT;
  enum pollyufc_access safe = folders_probe(path, "msr_safe", error);
  return access_best(safe, folders_probe(path, "msr", error));
}

/* Leaves `error` as it is if there is no device. */
static enum pollyufc_access hsmp_probe(const char *root, struct pollyufc_error *error) {
  char path[PATH_MAX];
  return pollyufc_device_path(path, root, "hsmp") ? file_probe(path, error)
                                                  : POLLYUFC_ACCESS_ABSENT;
}

enum pollyufc_access pollyufc_target_probe(const struct pollyufc_target *target,
                                           struct pollyufc_error *error) {
  switch (target->kind) {
  case POLLYUFC_BACKEND_SIMULATE:
    return POLLYUFC_ACCESS_WRITABLE;
  case POLLYUFC_BACKEND_MSR:
    return msr_probe(target->root, error);
  case POLLYUFC_BACKEND_HSMP:
    pollyufc_fail(error, "no uncore control: there is no hsmp device; load the amd_hsmp module");
    return hsmp_probe(target->root, error);
  default:
    break;
  }
  enum pollyufc_access access = sysfs_probe(target->root, error);
  if (access == POLLYUFC_ACCESS_ABSENT && target->kind == POLLYUFC_BACKEND_AUTO)
    return hsmp_probe(target->root, error);
  return access;
}
