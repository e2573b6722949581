/* A process's connection to the governor. No call here waits for an answer, takes a lock or calls
 * malloc. */
#ifndef POLLYUFC_CLIENT_LINK_H
#define POLLYUFC_CLIENT_LINK_H

#include "protocol/kind.h"
#include "protocol/status.h"

/* Any thread may call these at any time, in a signal handler too. They make no system call and keep
 * errno. The first six return whether pollyufc_link_tend is due: when the governor sleeps, and
 * four times a second. Until the link is open they do nothing. */

/* The calling thread now runs work that is content with `cap_khz`, which replaces its earlier
 * request. At `until_ns`, on CLOCK_MONOTONIC, the governor releases it unasked. */
bool pollyufc_link_request(uint32_t cap_khz, int64_t until_ns);

/* The calling thread has left its work. Its request stands until the hold has passed. */
bool pollyufc_link_release(void);

/* The calling thread ends, perhaps inside a region. */
bool pollyufc_link_end_thread(void);

/* The calling thread waits from `from_ns` on, and has done so for `waited_ns`, by which its request
 * now lasts longer. */
bool pollyufc_link_wait(int thread_id, int64_t from_ns);
bool pollyufc_link_end_wait(int64_t waited_ns);

bool pollyufc_link_is_due(void);

/* So many threads of the process run a region together. */
void pollyufc_link_note_team(uint32_t threads);

/* The threads of the governor's other clients that share this process's memory bandwidth. */
uint32_t pollyufc_link_neighbour_threads(void);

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

/* The change that `age` others have followed. Returns false if it is not kept. */
bool pollyufc_link_past_change(uint32_t age, struct pollyufc_link_change *change);

/* The back end of the governor that took this process in, or auto until one has. */
enum pollyufc_backend_kind pollyufc_link_backend(void);

/* What the process's last request for a cap met. Idle if none has lasted for the hold. */
enum pollyufc_verdict pollyufc_link_verdict(void);

/* The caller runs the rest one at a time and not across a fork, and restores errno. */

/* Whether a governor is there, or this process may write the limits, and if not, why. Far cheaper
 * than opening. It reads the environment, and asks the dynamic linker. */
bool pollyufc_link_is_possible(enum pollyufc_backend_kind kind, struct pollyufc_error *error);

/* Before the opening: the cap of the whole job, or 0, and whether the process is one of its ranks.
 */
void pollyufc_link_describe(uint32_t job_khz, bool is_rank);

/* Connects, or starts a governor. Fails, with the reason, where nothing can be capped. The range is
 * the profile's, for devices that report none. Call it once in a process. */
bool pollyufc_link_open(enum pollyufc_backend_kind kind, uint32_t min_khz, uint32_t max_khz,
                        struct pollyufc_error *error);

/* After the opening has failed: whether POLLYUFC_STATE_DIR alone is to blame, and if so, why. */
bool pollyufc_link_blames_folder(enum pollyufc_backend_kind kind, struct pollyufc_error *error);

/* Wakes the governor, or replaces one that is gone. Fails, with the reason, if it has refused this
 * process or none is to be had. Later calls try again, ever less often. */
bool pollyufc_link_tend(struct pollyufc_error *error);

/* In the child of a fork, which joins by itself at its next request. */
void pollyufc_link_after_fork(void);

/* Withdraws the process's requests for good. If they may have lowered a limit, waits up to half a
 * second for the governor to lift it. */
void pollyufc_link_close(void);

#endif
