/* Finds the processes of a run that can leave no trace, so that they are named and not lost. */
#ifndef POLLYUFC_TOOL_MEASURE_UNTRACED_H
#define POLLYUFC_TOOL_MEASURE_UNTRACED_H

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>

struct pollyufc_untraced {
  const char *folder; /* Where the traces go. */
  json_t *missing;   /* A list that gets the processes found, as pollyufc_missing_add makes them. */
  GHashTable *seen;  /* Of strings that it owns. */
  bool has_launcher; /* One of the processes has its work done by others than its descendants. */
};

/* Looks at a process and its descendants. One that starts and ends between two calls is missed. */
void pollyufc_untraced_scan(struct pollyufc_untraced *untraced, int pid);

/* Appends {"pid", "name", "reason"}. */
void pollyufc_missing_add(json_t *missing, int pid, const char *name, const char *reason);

#endif
