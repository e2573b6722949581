#include "client/trace_path.h"

#include <unistd.h>

bool pollyufc_trace_path_expand(char path[PATH_MAX], const char *folder, const char *pattern,
                                unsigned rank, bool *has_process_id, struct pollyufc_error *error) {
  char host[HOST_NAME_MAX + 1] = "";
  int length = folder && *pattern != '/' ? snprintf(path, PATH_MAX, "%s/", folder) : 0;
  *has_process_id = false;
  for (const char *c = pattern; *c && length < PATH_MAX; c++) {
    char *end = path + length;
    size_t room = PATH_MAX - length;
    bool is_placeholder = *c == '%';
    c += is_placeholder;
    if (!is_placeholder || *c == '%') {
      length += snprintf(end, room, "%c", *c);
    } else if (*c == 'h') {
      gethostname(host, sizeof host - 1);
      length += snprintf(end, room, "%s", host);
    } else if (*c == 'r' || *c == 'p') {
      *has_process_id |= *c == 'p';
      length += snprintf(end, room, "%u", *c == 'p' ? (unsigned)getpid() : rank);
    } else {
      return pollyufc_fail(
          error, "unknown placeholder in '%s'; the choices are %%h, %%r, %%p, %%%%", pattern);
    }
  }
  return length < PATH_MAX || pollyufc_fail(error, "the path is too long");
}
