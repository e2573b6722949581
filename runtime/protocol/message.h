/* What passes between a process and the governor: fixed messages on a sequenced-packet socket, and
 * a request table in shared memory on which threads post their requests. No message holds a path.
 */
#ifndef POLLYUFC_PROTOCOL_MESSAGE_H
#define POLLYUFC_PROTOCOL_MESSAGE_H

#include "protocol/kind.h"
#include "protocol/status.h"

#include <stdalign.h>
#include <stdatomic.h>

enum {
  POLLYUFC_PROTOCOL_MAGIC = 0x43465550, /* "PUFC" */
  POLLYUFC_PROTOCOL_VERSION = 1,
  POLLYUFC_TABLE_SLOTS = 1024,
  POLLYUFC_TABLE_CHANGES = 256,
};

/* The first two verbs get no reply. A process leaves by shutting its end down; the governor closes
 * the other end once it has lifted what the process asked for. */
enum pollyufc_verb {
  POLLYUFC_VERB_JOIN =
      1, /* Carries the request table, as a memfd that is sealed against shrinking. */
  POLLYUFC_VERB_WAKE,
  POLLYUFC_VERB_STATUS,
  POLLYUFC_VERB_HOLD,
  POLLYUFC_VERB_PIN,
  POLLYUFC_VERB_ENERGY,
  POLLYUFC_VERB_PAUSE,
  POLLYUFC_VERB_RESUME,
  POLLYUFC_VERB_DISMISS,
  POLLYUFC_VERB_FORECAST,
  POLLYUFC_VERB_END,
};

/* In every version, a message and a reply start with the magic number and the version. */
struct pollyufc_message {
  uint32_t magic;
  uint32_t version;
  uint32_t verb;
  uint32_t backend; /* An enum pollyufc_backend_kind. */
  uint32_t min_khz; /* The profile's range. */
  uint32_t max_khz;
  uint32_t hold_khz;
};

/* Followed by the verb's answer, if it has one and was not refused. */
struct pollyufc_reply {
  uint32_t magic;
  uint32_t version;
  uint32_t is_refused;
  struct pollyufc_error error;
};

/* One thread's request, on a cache line of its own. */
struct pollyufc_slot {
  alignas(64) _Atomic uint32_t cap_khz; /* 0 for no request. */
  _Atomic int32_t thread_id;            /* As the process knows it. Set by a wait. */
  _Atomic uint32_t post_count;          /* Requests and waits so far. */
  _Atomic int64_t until_ns; /* When the request ends by itself, on CLOCK_MONOTONIC; or 0. */
  _Atomic int64_t wait_ns;  /* From when the thread waits; 0 outside a wait. */
};

struct pollyufc_request_table {
  /* Written by the process. */
  _Atomic uint32_t slot_count;     /* No later slot has been used. */
  _Atomic uint32_t slotless_count; /* Living threads that found no slot. They ask for no cap. */
  _Atomic uint32_t is_leaving;

  /* Set by a governor that stops looking. The next thread to post clears it and sends a wake. */
  _Atomic uint32_t wants_wake;

  /* Written by the governor. It sets `was_heeded` and then reads `is_leaving`, and a process that
   * leaves does the opposite, so that none can leave unaware of a cap. */
  _Atomic uint32_t was_counted;
  _Atomic uint32_t backend;
  _Atomic uint32_t applied_khz;
  _Atomic uint32_t change_count;
  struct {
    _Atomic int64_t time_ns;
    _Atomic uint32_t applied_khz;
  } changes[POLLYUFC_TABLE_CHANGES];
  _Atomic uint32_t verdict; /* What its last request for a cap met: an enum pollyufc_verdict. */
  _Atomic uint32_t neighbour_threads; /* Of the other clients in its fullest domain. */

  /* Written by the process. */
  _Atomic uint32_t team_threads; /* The most that have run its regions together. */
  _Atomic uint32_t job_khz;      /* Unless 0, it stands for all the slots and never ends. */
  _Atomic uint32_t is_rank;      /* Its threads may spin while they wait for other processes. */

  struct pollyufc_slot slots[POLLYUFC_TABLE_SLOTS];
};

#endif
