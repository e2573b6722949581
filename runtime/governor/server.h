/* The governor as a process: its state directory, its signals and its event loop. */
#ifndef POLLYUFC_GOVERNOR_SERVER_H
#define POLLYUFC_GOVERNOR_SERVER_H

#include "protocol/endpoint.h"

struct pollyufc_server_options {
  const char *config_path; /* NULL for the usual one. */
  bool observe_only;       /* Whatever the settings say. */
  /* It has its state directory from the process that started it, and leaves when idle. */
  bool is_on_demand;
};

/* Serves until a signal ends it, or until it is idle. Logs its failures. Returns whether it ran,
 * and left every limit as it was found. */
bool pollyufc_server_run(const struct pollyufc_endpoint *endpoint,
                         const struct pollyufc_server_options *options);

#endif
