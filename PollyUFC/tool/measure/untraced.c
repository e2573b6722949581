#include "tool/measure/untraced.h"

#include "support/sysfs.h"
#include "tool/support/cli.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void pollyufc_missing_add(json_t *missing, int pid, const char *name, const char *reason) {
  json_array_append_new(missing,
                        json_pack("{si so so}", "pid", pid, "name", pollyufc_json_text(name),
                                  "reason", pollyufc_json_text(reason)));
}

/* These two give 1 or 0, and -1 for a file that is empty or cannot be read. */
static int bytes_hold(const char *bytes, size_t count, const char *text) {
  return count ? memmem(bytes, count, text, strlen(text)) != NULL : -1;
}

static int process_file_holds(int pid, const char *file, const char *text) {
  g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, file);
  g_autofree char *bytes = NULL;
  gsize count = 0;
  g_file_get_contents(path, &bytes, &count, NULL);
  return bytes_hold(bytes, count, text);
}

/* The library's name if the program links it, or one of its variables if it holds a copy. Our own
 * commands know both, and have no regions. */
static bool program_has_runtime(int pid, const char *name) {
  g_autofree char *path = g_strdup_printf("/proc/%d/exe", pid);
  g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
  const char *bytes = file ? g_mapped_file_get_contents(file) : NULL;
  size_t count = file ? g_mapped_file_get_length(file) : 0;
  return !g_str_has_prefix(name, "pollyufc") && (bytes_hold(bytes, count, "libPollyUFC") > 0 ||
                                                 bytes_hold(bytes, count, "POLLYUFC_TRACE") > 0);
}

static bool process_has_runtime(struct pollyufc_untraced *untraced, int pid, const char *name) {
  return process_file_holds(pid, "maps", "libPollyUFCRuntime") > 0 ||
         process_file_holds(pid, "maps", "libPollyUFCPreload") > 0 ||
         (g_hash_table_add(untraced->seen, g_strdup_printf("read %d %s", pid, name)) &&
          program_has_runtime(pid, name));
}

static bool process_refuses(int pid, const char *file, int cause) {
  g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, file);
  return access(path, R_OK) != 0 && errno == cause;
}

/* A process that is ending has no memory any more, and so no command line. */
static const char *process_obstacle(struct pollyufc_untraced *untraced, int pid, const char *name) {
  static const char *const launchers[] = {"srun", "sbatch", "aprun", "jsrun", "ssh", NULL};
  if (g_strv_contains(launchers, name)) {
    untraced->has_launcher = true;
    return "has its tasks started elsewhere; put 'pollyufc run' between it and the program";
  }
  g_autofree char *folder = g_strconcat("root", untraced->folder, NULL);
  int has_variable = process_file_holds(pid, "environ", strrchr(untraced->folder, '/'));
  const char *obstacle = NULL;
  if (has_variable < 0 && process_refuses(pid, "environ", EACCES))
    obstacle = "ran as another user, and may have dropped POLLYUFC_TRACE";
  else if (has_variable <= 0 && process_has_runtime(untraced, pid, name))
    obstacle = "was started without this run's POLLYUFC_TRACE, as by sudo or env -i";
  else if (has_variable > 0 && process_refuses(pid, folder, ENOENT) &&
           process_has_runtime(untraced, pid, name))
    obstacle = "cannot see the folder of the traces; set TMPDIR to one that it can";
  return obstacle && process_file_holds(pid, "cmdline", "") > 0 ? obstacle : NULL;
}

static void children_scan(struct pollyufc_untraced *untraced, int pid) {
  g_autofree char *tasks = g_strdup_printf("/proc/%d/task", pid);
  g_autoptr(GDir) threads = g_dir_open(tasks, 0, NULL);
  for (const char *thread; threads && (thread = g_dir_read_name(threads));) {
    g_autofree char *path = g_build_filename(tasks, thread, "children", NULL);
    g_autofree char *children = NULL;
    g_file_get_contents(path, &children, NULL, NULL);
    char *rest = children;
    for (long child; rest && (child = strtol(rest, &rest, 10)) > 0;)
      pollyufc_untraced_scan(untraced, (int)child);
  }
}

/* One that has called exec meanwhile, as a program's governor does, was judged as two in one. */
static bool process_keeps_name(int pid, const char *name) {
  char now[32];
  return pollyufc_sysfs_read(now, sizeof now, "/proc/%d/comm", pid) && g_str_equal(now, name);
}

void pollyufc_untraced_scan(struct pollyufc_untraced *untraced, int pid) {
  char name[32];
  if (!pollyufc_sysfs_read(name, sizeof name, "/proc/%d/comm", pid))
    return;
  const char *obstacle = process_obstacle(untraced, pid, name);
  if (obstacle && process_keeps_name(pid, name) &&
      g_hash_table_add(untraced->seen, g_strdup_printf("named %d", pid)))
    pollyufc_missing_add(untraced->missing, pid, name, obstacle);
  children_scan(untraced, pid);
}
