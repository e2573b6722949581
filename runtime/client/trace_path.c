#include "client/trace_path.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

static bool placeholder_print(FILE *path, char letter, unsigned rank, bool *has_process_id) {
  char host[HOST_NAME_MAX + 1] = "";
  switch (letter) {
  case 'h':
    gethostname(host, sizeof host - 1);
    return fputs(host, path) >= 0;
  case 'r':
    return fprintf(path, "%u", rank) > 0;
  case 'p':
    *has_process_id = true;
    return fprintf(path, "%d", getpid()) > 0;
  default:
    return letter == '%' && fputc('%', path) != EOF;
  }
}

char *pollyufc_trace_path_expand(const char *pattern, unsigned rank, bool *has_process_id,
                                 struct pollyufc_error *error) {
  char *text = NULL;
  size_t length;
  FILE *path = open_memstream(&text, &length);
  if (!path) {
    pollyufc_fail(error, "out of memory");
    return NULL;
  }
  bool valid = true;
  *has_process_id = false;
  for (const char *c = pattern; valid && *c; c++)
    valid =
        *c == '%' ? placeholder_print(path, *++c, rank, has_process_id) : fputc(*c, path) != EOF;
  if (fclose(path) == 0 && valid)
    return text;
  free(text);
  pollyufc_fail(error, "unknown placeholder in '%s'; the choices are %%h, %%r, %%p, %%%%", pattern);
  return NULL;
}
