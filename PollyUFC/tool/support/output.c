#include "tool/support/output.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool write_fail(const char *path, struct pollyufc_error *error) {
  return pollyufc_fail(error, "cannot write %s: %s", path, g_strerror(errno));
}

static bool path_is_stream(const char *path) {
  struct stat file;
  return g_str_has_prefix(path, "/dev/std") || g_str_has_prefix(path, "/dev/fd/") ||
         g_str_has_prefix(path, "/proc/") || (stat(path, &file) == 0 && !S_ISREG(file.st_mode));
}

/* Where the links lead, also if nothing is there yet. The caller frees the result. */
static char *path_follow(const char *path) {
  enum { MOST_LINKS = 40 };
  char *end = g_strdup(path);
  for (unsigned links = 0; links < MOST_LINKS; links++) {
    g_autofree char *target = g_file_read_link(end, NULL);
    if (!target)
      break;
    g_autofree char *folder = g_path_get_dirname(end);
    g_free(end);
    end = *target == '/' ? g_strdup(target) : g_build_filename(folder, target, NULL);
  }
  return end;
}

/* The file is made beside the old one, so it takes the nearest folder that exists. */
static bool path_is_writable(const char *path) {
  if (access(path, W_OK) != 0 && errno != ENOENT)
    return false;
  if (path_is_stream(path))
    return true;
  g_autofree char *nearest = path_follow(path);
  do {
    char *parent = g_path_get_dirname(nearest);
    g_free(nearest);
    nearest = parent;
  } while (access(nearest, F_OK) != 0 && errno == ENOENT && !g_str_equal(nearest, "."));
  return access(nearest, W_OK) == 0;
}

static bool files_are_one(const char *first, const char *second) {
  struct stat a, b;
  return stat(first, &a) == 0 && stat(second, &b) == 0 && S_ISREG(a.st_mode) &&
         a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

bool pollyufc_output_check(const char *path, const char *const *inputs,
                           struct pollyufc_error *error) {
  if (!path[0] || g_str_has_suffix(path, "/") || g_file_test(path, G_FILE_TEST_IS_DIR))
    return pollyufc_fail(error, "cannot write '%s': a file's name is needed", path);
  for (; inputs && *inputs; inputs++)
    if (files_are_one(path, *inputs))
      return pollyufc_fail(error, "the output %s would replace the input %s; give it another name",
                           path, *inputs);
  if (!path_is_stream(path) &&
      (files_are_one(path, "/dev/stdout") || files_are_one(path, "/dev/stderr")))
    return pollyufc_fail(error, "what this command prints already goes to %s", path);
  return path_is_writable(path) || write_fail(path, error);
}

bool pollyufc_output_check_program(const char *path, const char *const *argv,
                                   struct pollyufc_error *error) {
  g_autofree char *program = g_find_program_in_path(argv[0]);
  const char *others[] = {program, "/dev/stdin", g_getenv("POLLYUFC_MACHINE"),
                          g_getenv("POLLYUFC_SIMULATED_MACHINE")};
  g_autoptr(GPtrArray) inputs = g_ptr_array_new();
  for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
    if (others[i])
      g_ptr_array_add(inputs, (char *)others[i]);
  for (; *argv; argv++) {
    g_ptr_array_add(inputs, (char *)*argv);
    if (strchr(*argv, '='))
      g_ptr_array_add(inputs, strchr(*argv, '=') + 1);
  }
  g_ptr_array_add(inputs, NULL);
  return pollyufc_output_check(path, (const char *const *)inputs->pdata, error);
}

/* Closes the file. */
static bool text_write(FILE *file, const char *text, bool must_last) {
  bool is_written = file && fputs(text, file) >= 0 && fflush(file) == 0 &&
                    (!must_last || fsync(fileno(file)) == 0);
  return file && fclose(file) == 0 && is_written;
}

static bool file_replace(const char *path, const char *text) {
  g_autofree char *folder = g_path_get_dirname(path);
  g_autofree char *temporary = g_build_filename(folder, ".pollyufc-XXXXXX", NULL);
  int file =
      g_mkdir_with_parents(folder, 0777) == 0 ? g_mkstemp_full(temporary, O_WRONLY, 0666) : -1;
  if (file < 0)
    return false;
  struct stat old;
  if (stat(path, &old) == 0) {
    (void)!fchown(file, old.st_uid, old.st_gid);
    fchmod(file, old.st_mode & 0777);
  }
  if (text_write(fdopen(file, "w"), text, true) && rename(temporary, path) == 0)
    return true;
  int cause = errno;
  unlink(temporary);
  errno = cause;
  return false;
}

bool pollyufc_output_save(const char *path, const char *text, struct pollyufc_error *error) {
  g_autofree char *target = path_follow(path);
  fflush(stdout);
  return (path_is_stream(path) ? text_write(fopen(path, "ae"), text, false)
                               : file_replace(target, text)) ||
         write_fail(path, error);
}
