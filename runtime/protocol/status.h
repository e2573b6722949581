/* The governor's answers, as they travel over its socket. */
#ifndef POLLYUFC_PROTOCOL_STATUS_H
#define POLLYUFC_PROTOCOL_STATUS_H

#include <stdint.h>

/* A request that asks for the full frequency, and so lifts the neighbours' cap. */
#define POLLYUFC_NO_CAP UINT32_MAX

enum {
  POLLYUFC_MAX_DOMAINS = 64,
  POLLYUFC_DOMAIN_NAME_BYTES = 32,
  POLLYUFC_MAX_LISTED_CLIENTS = 256,
};

struct pollyufc_limits {
  uint32_t min_khz;
  uint32_t max_khz;
};

/* Why a domain has the limit that it has. */
enum pollyufc_verdict {
  POLLYUFC_VERDICT_IDLE,
  POLLYUFC_VERDICT_GRANTED,
  POLLYUFC_VERDICT_NEEDED,
  POLLYUFC_VERDICT_UNCOVERED,
  POLLYUFC_VERDICT_PAUSED,
  POLLYUFC_VERDICT_OBSERVED,
  POLLYUFC_VERDICT_SKIPPED,
  POLLYUFC_VERDICT_FAILED,
  POLLYUFC_VERDICT_CROWDED,
  POLLYUFC_VERDICT_REMOTE,
  POLLYUFC_VERDICT_COUNT,
};

enum pollyufc_activity {
  POLLYUFC_ACTIVITY_RUNNING, /* Outside any region. */
  POLLYUFC_ACTIVITY_BLOCKED, /* Outside any region. */
  POLLYUFC_ACTIVITY_IN_REGION,
  POLLYUFC_ACTIVITY_HOLDING,
  POLLYUFC_ACTIVITY_STOPPED,
  POLLYUFC_ACTIVITY_WAITING, /* For other ranks. */
  POLLYUFC_ACTIVITY_COUNT,
};

/* A word for a program, and a clause for a person. */
const char *pollyufc_verdict_name(enum pollyufc_verdict verdict);
const char *pollyufc_verdict_text(enum pollyufc_verdict verdict);
const char *pollyufc_activity_name(enum pollyufc_activity activity);

struct pollyufc_domain_status {
  char name[POLLYUFC_DOMAIN_NAME_BYTES];
  struct pollyufc_limits found; /* What will be restored. */
  struct pollyufc_limits current;
  uint32_t floor_khz;
  uint32_t wanted_khz; /* The limit that the requests come to, or 0 for none. */
  uint32_t verdict;    /* An enum pollyufc_verdict. */
  uint32_t is_yours;   /* Whether the asker may run there: after a hold or a forecast. */
  uint64_t change_count;
  char problem[160]; /* Empty unless the verdict is a failure. */
};

struct pollyufc_client_status {
  int32_t pid; /* 0 where the governor cannot see the process. */
  uint32_t uid;
  uint32_t activity;    /* An enum pollyufc_activity. */
  uint32_t request_khz; /* 0 for none, or POLLYUFC_NO_CAP. */
};

struct pollyufc_status {
  int32_t pid;
  uint32_t backend; /* An enum pollyufc_backend_kind. */
  uint32_t is_on_demand;
  uint32_t pause_count;
  uint32_t is_observing;
  uint32_t admits_you; /* Whether the settings let the asker's user ask for caps. */
  uint32_t hold_ms;
  uint32_t max_changes_per_second;
  uint32_t dropped_count; /* Connections ended for breaking the protocol or a limit. */
  uint32_t domain_count;
  uint32_t client_count; /* Of which the first POLLYUFC_MAX_LISTED_CLIENTS are listed. */
  struct pollyufc_domain_status domains[POLLYUFC_MAX_DOMAINS];
  struct pollyufc_client_status clients[POLLYUFC_MAX_LISTED_CLIENTS];
};

/* Whole joules, read at most ten times a second: finer readings leak what other users compute. */
struct pollyufc_coarse_energy {
  double package_joules;
  double dram_joules; /* NaN where the machine has no such zone. */
};

#endif
