#include "tool/measure/trace_folder.h"

#include "client/trace_path.h"
#include "tool/formats/trace.h"
#include "tool/measure/untraced.h"
#include "tool/support/cli.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PAST_REAL_PIDS = 1 << 22 };

struct collector {
  json_t *events;
  json_t *incomplete;
  GHashTable *pids;
};

static bool folder_is_open_to_all(const char *folder) {
  struct stat state;
  g_autofree char *parent = g_path_get_dirname(folder);
  return stat(folder, &state) == 0 && state.st_mode & S_IXOTH &&
         (g_str_equal(parent, folder) || folder_is_open_to_all(parent));
}

/* The outer folder cannot be listed, so the inner one's random name is a secret of the run. Root's
 * program may become any user, whom root's own TMPDIR would keep out. */
char *pollyufc_trace_folder_make(struct pollyufc_error *error) {
  g_autofree char *base = g_canonicalize_filename(g_get_tmp_dir(), NULL);
  bool is_usable = access(base, W_OK) == 0 && (geteuid() != 0 || folder_is_open_to_all(base));
  g_autofree char *outer = g_build_filename(is_usable || access("/tmp", W_OK) != 0 ? base : "/tmp",
                                            "pollyufc-XXXXXX", NULL);
  g_autofree char *secret = g_uuid_string_random();
  g_autofree char *inner = mkdtemp(outer) ? g_build_filename(outer, secret, NULL) : NULL;
  if (inner && mkdir(inner, 0700) == 0 && chmod(inner, 01733) == 0 && chmod(outer, 0711) == 0)
    return g_steal_pointer(&inner);
  pollyufc_fail(error, "cannot make a folder for the traces in %s: %s; TMPDIR names another", base,
                g_strerror(errno));
  return NULL;
}

/* An exec, another PID namespace or a wrap of the ids gives two processes one id. The later one
 * gets a free one. */
static void events_renumber(json_t *events, GHashTable *pids) {
  int pid = (int)json_integer_value(json_object_get(json_array_get(events, 0), "pid"));
  int free_pid = pid;
  while (!g_hash_table_add(pids, GINT_TO_POINTER(free_pid)))
    free_pid = MAX(free_pid + 1, PAST_REAL_PIDS + (int)g_hash_table_size(pids));
  for (size_t i = 0; free_pid != pid && i < json_array_size(events); i++)
    json_integer_set(json_object_get(json_array_get(events, i), "pid"), free_pid);
}

static const char *events_program(const json_t *events, const char *otherwise) {
  for (size_t i = 0; i < json_array_size(events); i++)
    if (pollyufc_event_is(json_array_get(events, i), "M", "process_name"))
      return pollyufc_text_at(json_object_get(json_array_get(events, i), "args"), "name");
  return otherwise;
}

/* A process that still runs may be in the middle of a write. */
static json_t *trace_load(const char *path) {
  json_t *trace = NULL;
  for (unsigned attempt = 0; attempt < 3 && !trace; attempt++) {
    g_usleep(attempt * 10000UL);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "r");
    if (!file)
      break;
    trace = json_loadf(file, 0, NULL);
    fclose(file);
  }
  return trace;
}

static void trace_collect(struct collector *collector, const char *path, const char *name) {
  json_auto_t *trace = trace_load(path);
  json_t *events = json_object_get(trace, "traceEvents");
  const json_t *header = pollyufc_traces_header(events);
  bool is_read = pollyufc_figure_at(header, "format") <= POLLYUFC_TRACE_FORMAT;
  const char *reason = !header    ? "left a trace that is empty or cannot be read"
                       : !is_read ? "left a trace of a newer format; upgrade this command"
                       : json_is_false(json_object_get(header, "complete"))
                           ? "was killed, left by exec or _exit, added a seccomp filter, or still "
                             "runs; its last executions may be missing"
                           : NULL;
  int pid = header ? (int)json_integer_value(json_object_get(json_array_get(events, 0), "pid"))
                   : (int)strtol(name, NULL, 10);
  if (reason)
    pollyufc_missing_add(collector->incomplete, pid, events_program(events, "?"), reason);
  if (is_read) {
    events_renumber(events, collector->pids);
    json_array_extend(collector->events, events);
  }
}

static int name_compare(const void *a, const void *b) {
  return strverscmp(*(char *const *)a, *(char *const *)b);
}

json_t *pollyufc_trace_folder_collect(const char *folder, json_t *missing) {
  g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
  for (const char *name; files && (name = g_dir_read_name(files));)
    g_ptr_array_add(names, g_strdup(name));
  g_ptr_array_sort(names, name_compare);
  g_autoptr(GHashTable) pids = g_hash_table_new(NULL, NULL);
  struct collector collector = {json_array(), json_array(), pids};
  for (unsigned i = 0; i < names->len; i++) {
    g_autofree char *path = g_build_filename(folder, names->pdata[i], NULL);
    trace_collect(&collector, path, names->pdata[i]);
    unlink(path);
  }
  for (size_t i = json_array_size(missing); i-- > 0;)
    if (g_hash_table_contains(
            pids, GINT_TO_POINTER((int)pollyufc_figure_at(json_array_get(missing, i), "pid"))))
      json_array_remove(missing, i);
  json_array_extend(missing, collector.incomplete);
  json_decref(collector.incomplete);
  g_autofree char *outer = g_path_get_dirname(folder);
  rmdir(folder);
  rmdir(outer);
  return collector.events;
}
