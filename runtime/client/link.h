/* A process's connection to the governor. No call here blocks on the governor, and all of them are
 * safe from any thread and after fork. */
#ifndef POLLYUFC_CLIENT_LINK_H
#define POLLYUFC_CLIENT_LINK_H

#include "protocol/kind.h"
#include "protocol/status.h"

/* Whether a governor is there, or this process may write the limits. Far cheaper than opening. */
bool pollyufc_link_is_possible(enum pollyufc_backend_kind kind);

/* Connects, or starts a governor if this process may write the limits. Fails, with the reason,
 * where nothing can be capped; the calls below then do nothing. The range is the profile's, for
 * devices that report none. Call it once in a process. */
bool pollyufc_link_open(enum pollyufc_backend_kind kind, uint32_t min_khz, uint32_t max_khz,
                        struct pollyufc_error *error);

/* After the opening has failed: whether POLLYUFC_STATE_DIR alone is to blame, and if so, why. */
bool pollyufc_link_blames_folder(enum pollyufc_backend_kind kind, struct pollyufc_error *error);

/* The calling thread now runs work that is content with `cap_khz`, which replaces its earlier
 * request. This and the release take a few nanoseconds and keep errno. In a steady state they make
 * no system call, but for a look at the governor's health four times a second. */
void pollyufc_link_request(uint32_t cap_khz);

/* The calling thread has left its work. Its request stands until the hold has passed. */
void pollyufc_link_release(void);

/* The highest limit now in force on this process's domains, or 0 if none is lowered. */
uint32_t pollyufc_link_applied_khz(void);

/* A change of the figure above. */
struct pollyufc_link_change {
  int64_t time_ns; /* On CLOCK_MONOTONIC. */
  uint32_t applied_khz;
};

/* Takes the oldest change that `cursor`, which starts at 0, has not passed. The last 256 are kept.
 * Returns false if there is none. */
bool pollyufc_link_next_change(uint32_t *cursor, struct pollyufc_link_change *change);

/* The back end of the governor that took this process in, or auto until one has. */
enum pollyufc_backend_kind pollyufc_link_backend(void);

/* Withdraws the process's requests for good. If they may have lowered a limit, waits up to half a
 * second for the governor to lift it. Runs by itself at exit and at dlclose. */
void pollyufc_link_close(void);

#endif
