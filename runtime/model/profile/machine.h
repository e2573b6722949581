/* A machine profile. docs/profiles.md describes its file. */
#ifndef POLLYUFC_MODEL_PROFILE_MACHINE_H
#define POLLYUFC_MODEL_PROFILE_MACHINE_H

#include "model/core/cost.h"
#include "model/profile/curve.h"
#include "model/profile/host.h"
#include "model/traffic/hierarchy.h"

enum {
  POLLYUFC_PROFILE_FORMAT = 1,
  POLLYUFC_DRAM = POLLYUFC_MAX_LEVELS, /* DRAM's place in arrays that run over the levels. */
  POLLYUFC_MAX_CONSTANTS = 104,
};

/* How fast one level serves the cores, measured from the core and so through the levels above. */
struct pollyufc_level_speed {
  struct pollyufc_curve core_bytes_per_second;
  struct pollyufc_curve socket_bytes_per_second; /* Without points if nothing is shared. */
  struct pollyufc_curve latency_seconds;
  double parallel_misses; /* Strided misses that one core has in flight. */
  double overlap;         /* With the core and the levels above; negative if it is the machine's. */
  double writeback_cost;  /* One core's time for a write-back, over that for a fill. */
  double socket_writeback_cost;
};

/* The last TLB, for pages of POLLYUFC_PAGE_BYTES. Without entries, translation costs nothing. */
struct pollyufc_tlb {
  unsigned entries;
  double miss_seconds; /* What a miss adds to one of many independent loads. */
};

struct pollyufc_power {
  double constant_watts;
  double cores_watts;   /* Of all cores, computing. */
  double stalled_share; /* The part of that which cores draw while they wait for memory. */
  struct pollyufc_curve uncore_idle_watts;
  struct pollyufc_curve uncore_busy_watts; /* Added when DRAM is saturated. */
};

enum pollyufc_basis {
  POLLYUFC_BASIS_NONE, /* The profile does not give this constant. */
  POLLYUFC_BASIS_ASSUMED,
  POLLYUFC_BASIS_DERIVED,
  POLLYUFC_BASIS_PUBLISHED,
  POLLYUFC_BASIS_MEASURED,
};

struct pollyufc_provenance {
  enum pollyufc_basis basis;
  char source[92];
};

/* Why this profile is the one in use. */
enum pollyufc_machine_source {
  POLLYUFC_MACHINE_NAMED,
  POLLYUFC_MACHINE_USER,
  POLLYUFC_MACHINE_SITE,
  POLLYUFC_MACHINE_BUILT_IN,
  POLLYUFC_MACHINE_GENERIC,
};

/* Plain data, which may be copied. */
struct pollyufc_machine {
  char name[64];
  char description[128];
  char cpu[32];    /* LLVM's name for it, which picks a scheduling model; may be empty. */
  char cpuid[192]; /* The CPUs that it is for, as in "GenuineIntel-6-B7, GenuineIntel-6-BF". */
  /* Set for the generic profile of a host that has none: fit for a report, never for a cap. */
  bool uncalibrated;
  bool noisy;     /* Its calibration did not repeat well. */
  bool simulated; /* Its curves were fitted to the simulated device. */
  enum pollyufc_machine_source source;
  char origin[256]; /* Its file, or the name of a built-in one. */
  bool is_built_in;
  char doubt[512]; /* A message on something in the file that has no effect; may be empty. */

  unsigned sockets; /* The power, and each figure named after a socket, are those of one. */
  unsigned cores;   /* Of all sockets. */
  double clock_hz;
  struct pollyufc_core_limits core_limits;
  double core_flops_per_second;
  double socket_flops_per_second;
  double overlap; /* How much of the shorter times hides behind the longest, from 0 to 1. */

  uint32_t uncore_min_khz;
  uint32_t uncore_max_khz;
  uint32_t uncore_step_khz;
  uint32_t uncapped_khz; /* The most that the hardware chooses by itself; 0 for the upper limit. */
  double change_seconds; /* Until a new cap is in force. */

  struct pollyufc_hierarchy hierarchy;
  double last_cache_share; /* The part of the last cache that other tenants leave to a job. */
  struct pollyufc_tlb tlb;
  struct pollyufc_level_speed speeds[POLLYUFC_DRAM + 1];
  struct pollyufc_power power;
  struct pollyufc_provenance provenance[POLLYUFC_MAX_CONSTANTS];
};

/* Reads the text of a profile. Errors name `origin` and the line. */
bool pollyufc_machine_parse(const char *text, const char *origin, struct pollyufc_machine *machine,
                            struct pollyufc_error *error);

/* The text of a profile that parses back to `machine`; the caller frees it. NULL without memory. */
char *pollyufc_machine_format(const struct pollyufc_machine *machine);

/* The text of a built-in profile or of an INI file, which the caller frees. */
char *pollyufc_machine_read_text(const char *name_or_path, struct pollyufc_error *error);

/* The named profile as it is written or, for NULL, this host's, fitted to it: the user's or the
 * site's calibrated one, else the built-in one for its CPU, else an uncalibrated one. */
bool pollyufc_machine_load(const char *name_or_path, struct pollyufc_machine *machine,
                           struct pollyufc_error *error);

/* In each folder CPUID.ini comes before machine.ini. A file that lists other CPUs is passed over,
 * since one home serves all the nodes of a cluster. A broken file is an error. */
bool pollyufc_machine_find(const struct pollyufc_host *host, struct pollyufc_machine *machine,
                           struct pollyufc_error *error);

/* Takes the sockets, cores, caches and uncore range from the hardware, as far as it tells them. */
void pollyufc_machine_fit(struct pollyufc_machine *machine,
                          const struct pollyufc_hardware *hardware);

/* The same for the running machine. A named profile may describe another one, so it is fitted only
 * if it is for this CPU, or there is an uncore here for it to cap. */
void pollyufc_machine_fit_host(struct pollyufc_machine *machine);

/* The frequency of the uncore under a limit. */
uint32_t pollyufc_machine_running_khz(const struct pollyufc_machine *machine, uint32_t limit_khz);

/* How many sockets' caches and memory serve some threads. They are taken to fill one socket before
 * the next, which leaves them the least bandwidth. */
double pollyufc_machine_busy_sockets(const struct pollyufc_machine *machine, double threads);

/* The names of the built-in profiles, and NULL after the last. */
const char *pollyufc_machine_built_in_name(unsigned index);

/* Whether a place in `speeds` is DRAM's or that of one of the machine's caches. */
static inline bool pollyufc_machine_has_level(const struct pollyufc_machine *machine,
                                              unsigned level) {
  return level < machine->hierarchy.level_count || level == POLLYUFC_DRAM;
}

/* The caches, with the last one cut down to the job's share. */
struct pollyufc_hierarchy pollyufc_machine_usable_caches(const struct pollyufc_machine *machine);

/* "L1" to "L4", or "dram" */
const char *pollyufc_level_name(unsigned level);

/* "named", "user", "site", "built-in" or "generic" */
const char *pollyufc_machine_source_name(enum pollyufc_machine_source source);

/* "assumed", "derived", "published" or "measured" */
const char *pollyufc_basis_name(enum pollyufc_basis basis);

/* How many of the profile's constants have a basis. A curve counts as one. */
unsigned pollyufc_machine_count_basis(const struct pollyufc_machine *machine,
                                      enum pollyufc_basis basis);

/* Tell and record where the constant that `field` points at, inside `machine`, comes from. */
enum pollyufc_basis pollyufc_machine_basis(const struct pollyufc_machine *machine,
                                           const void *field);
void pollyufc_machine_mark(struct pollyufc_machine *machine, const void *field,
                           enum pollyufc_basis basis, const char *source);

/* Replaces the caches, and keeps the figures of L1, the last level and DRAM in their places. The
 * job has all of the new ones. */
void pollyufc_machine_set_hierarchy(struct pollyufc_machine *machine,
                                    const struct pollyufc_hierarchy *hierarchy);

#endif
