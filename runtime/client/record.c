#include "client/record.h"

#include "client/guest.h"
#include "client/process.h"
#include "client/trace.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { BUCKET_COUNT = 512, MAX_NAMES = 1024 };

static const double LARGEST_FIGURE = 1e30;
static const uint64_t DIGEST_START = UINT64_C(0xcbf29ce484222325);

/* Records are added in a detour, and read without a lock. */
static struct pollyufc_record *_Atomic buckets[BUCKET_COUNT];
static struct pollyufc_record left_alone;
static atomic_uint name_count;
static uint32_t lane_count;

/* FNV-1a. */
static uint64_t digest_add(uint64_t digest, const void *data, size_t byte_count) {
  for (size_t i = 0; data && i < byte_count; i++)
    digest = (digest ^ ((const uint8_t *)data)[i]) * UINT64_C(0x100000001b3);
  return digest;
}

static uint64_t digest_add_text(uint64_t digest, const char *text) {
  return digest_add(digest, text, text ? strlen(text) + 1 : 0);
}

static uint64_t site_digest(const struct pollyufc_site *site, unsigned phase_count) {
  const uint32_t numbers[] = {site->objective, site->size_count, site->address_count,
                              site->fixed_cap_khz, site->entry_phases};
  uint64_t digest = digest_add(DIGEST_START, numbers, sizeof numbers);
  digest = digest_add(digest, &site->max_slowdown_percent, sizeof site->max_slowdown_percent);
  digest = digest_add(digest, site->summary, site->summary_bytes);
  digest = digest_add(digest, site->core_table, site->core_table_bytes);
  digest = digest_add(digest, site->phase_lines, phase_count * sizeof *site->phase_lines);
  digest = digest_add_text(digest, site->machine);
  digest = digest_add_text(digest, site->function);
  return digest_add_text(digest, site->file);
}

static struct pollyufc_record *record_find(uint64_t digest) {
  struct pollyufc_record *record =
      atomic_load_explicit(&buckets[digest % BUCKET_COUNT], memory_order_acquire);
  while (record && record->digest != digest)
    record = record->next;
  return record;
}

/* Without memory a name is lost, and the region still works. */
static char *text_copy(const char *text) { return text ? strdup(text) : NULL; }

/* Lets the environment override what was compiled in, and decides whether the region is capped.
 * One fixed cap for all regions holds even on an unknown CPU: that is how it is calibrated. */
static void record_configure(struct pollyufc_record *record, const char *machine_text) {
  const struct pollyufc_settings *settings = &pollyufc_process.settings;
  if (settings->has_objective)
    record->policy.objective = settings->policy.objective;
  if (settings->has_max_slowdown)
    record->policy.max_slowdown_percent = settings->policy.max_slowdown_percent;
  if (settings->cap_khz)
    record->fixed_cap_khz = settings->cap_khz;
  record->machine = pollyufc_process_machine(machine_text);
  record->may_cap = record->machine && (!record->machine->uncalibrated || settings->cap_khz);

  if (!record->machine || (!record->may_cap && !pollyufc_process.tracing))
    record->phase_count = 0;
  else if (!record->may_cap)
    pollyufc_trace_describe(record->machine, "there is no profile for this CPU");
  else if (pollyufc_process.tracing || settings->node_ranks > 1)
    pollyufc_process_link(record->machine);
}

static struct pollyufc_record *record_publish(struct pollyufc_record *record) {
  record->first_lane = lane_count;
  lane_count += record->phase_count;
  record->next = buckets[record->digest % BUCKET_COUNT];
  buckets[record->digest % BUCKET_COUNT] = record;
  return record;
}

static bool site_is_consistent(const struct pollyufc_site *site,
                               const struct pollyufc_summary *summary) {
  return site->size_count == pollyufc_summary_size_count(summary) &&
         site->address_count <= POLLYUFC_MAX_ARRAYS &&
         site->objective <= POLLYUFC_OBJECTIVE_PERFORMANCE && site->max_slowdown_percent >= 0;
}

static struct pollyufc_summary *site_read(const struct pollyufc_site *site,
                                          struct pollyufc_error *error) {
  if (site->version > POLLYUFC_SITE_VERSION) {
    pollyufc_fail(error, "it was compiled for site version %u, and runtime %s reads up to %d",
                  site->version, POLLYUFC_VERSION, POLLYUFC_SITE_VERSION);
    return NULL;
  }
  pollyufc_fail(error, "its description is damaged");
  struct pollyufc_summary *summary =
      site->summary ? pollyufc_summary_read(site->summary, site->summary_bytes, error) : NULL;
  if (!summary || site_is_consistent(site, summary))
    return summary;
  pollyufc_summary_free(summary);
  return NULL;
}

static void record_copy_site(struct pollyufc_record *record, const struct pollyufc_site *site) {
  record->size_count = site->size_count;
  record->address_count = site->address_count;
  record->entry_phases = site->entry_phases;
  record->function = text_copy(site->function);
  record->file = text_copy(site->file);
  for (unsigned i = 0; site->size_names && i < site->size_count; i++)
    record->size_names[i] = text_copy(site->size_names[i]);
  for (unsigned i = 0; site->phase_lines && i < record->phase_count; i++)
    record->phase_lines[i] = site->phase_lines[i];
  void *table = site->core_table ? malloc(site->core_table_bytes) : NULL;
  if (table)
    record->core = (struct pollyufc_core_table){
        memcpy(table, site->core_table, site->core_table_bytes), site->core_table_bytes};
  record->policy = (struct pollyufc_policy){site->objective, site->max_slowdown_percent};
  record->fixed_cap_khz = site->fixed_cap_khz;
}

/* A library may have thousands of unreadable sites; one line tells of them all. */
static struct pollyufc_record *site_refuse(const struct pollyufc_error *error) {
  static bool told;
  if (!told)
    pollyufc_warn("a region runs uncapped: %s", error->message);
  told = true;
  return &left_alone;
}

static struct pollyufc_record *record_make_for_site(const struct pollyufc_site *site) {
  struct pollyufc_error error;
  struct pollyufc_summary *summary = site_read(site, &error);
  if (!summary)
    return site_refuse(&error);
  unsigned phase_count = pollyufc_summary_phase_count(summary);
  uint64_t digest = site_digest(site, phase_count);
  struct pollyufc_record *known = record_find(digest);
  struct pollyufc_record *record = known ? NULL : calloc(1, sizeof *record);
  if (!record) {
    pollyufc_summary_free(summary);
    return known ? known : &left_alone;
  }
  record->digest = digest;
  record->summary = summary;
  record->phase_count = phase_count;
  record_copy_site(record, site);
  record_configure(record, site->machine);
  return record_publish(record);
}

static void site_register(void *data) {
  struct pollyufc_site *site = data;
  if (pollyufc_process_start() && !pollyufc_site_record(site))
    __atomic_store_n(&site->state, record_make_for_site(site), __ATOMIC_RELEASE);
}

struct pollyufc_record *pollyufc_record_of_site(struct pollyufc_site *site) {
  if (!pollyufc_site_record(site))
    pollyufc_detour(site_register, site);
  return pollyufc_site_record(site);
}

static void name_register(void *name) {
  uint64_t digest = digest_add_text(DIGEST_START, name);
  if (!pollyufc_process_start() || record_find(digest))
    return;
  if (++name_count == MAX_NAMES)
    pollyufc_warn("%d regions have been named; further names run uncapped", MAX_NAMES);
  struct pollyufc_record *record = calloc(1, sizeof *record);
  if (!record)
    return;
  record->digest = digest;
  record->phase_count = 1;
  record->size_count = POLLYUFC_MARK_SIZES;
  record->function = text_copy(name);
  record->policy = pollyufc_policy_default();
  record_configure(record, NULL);
  record_publish(record);
}

struct pollyufc_record *pollyufc_record_of_name(const char *name) {
  uint64_t digest = digest_add_text(DIGEST_START, name);
  struct pollyufc_record *record = record_find(digest);
  if (record || name_count >= MAX_NAMES)
    return record;
  pollyufc_detour(name_register, (void *)name);
  return record_find(digest);
}

double pollyufc_mark_figure(const int64_t *sizes, unsigned which) {
  double figure;
  memcpy(&figure, &sizes[which], sizeof figure);
  return figure > 0 ? fmin(figure, LARGEST_FIGURE) : 0;
}

double pollyufc_record_bound_operations(const struct pollyufc_record *record,
                                        const int64_t *sizes) {
  if (record->summary)
    return pollyufc_traffic_bound_operations(record->summary, sizes);
  return pollyufc_mark_figure(sizes, POLLYUFC_MARK_FLOPS) +
         pollyufc_mark_figure(sizes, POLLYUFC_MARK_BYTES) / sizeof(double);
}
