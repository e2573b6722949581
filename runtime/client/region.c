#include "client/region.h"

#include "client/state.h"
#include "support/hash.h"
#include "support/memory.h"

#include <math.h>
#include <string.h>

enum { BUCKET_COUNT = 512, MAX_NAMES = 1024, MAX_CONTEXTS = 16 };

static const double LARGEST_FIGURE = 1e30;

/* Regions are added on the slow path, and read without a lock. */
static struct pollyufc_region_info *_Atomic buckets[BUCKET_COUNT];
static struct pollyufc_region_info *_Atomic newest;
static struct pollyufc_region_info left_alone;
static atomic_uint name_count;
static uint32_t history_count;

static uint64_t hash_add(uint64_t hash, const void *bytes, size_t count) {
  return pollyufc_hash_add(hash, bytes, bytes ? count : 0);
}

static uint64_t hash_add_text(uint64_t hash, const char *text) {
  return text ? hash_add(hash, text, strlen(text) + 1) : hash;
}

static uint64_t site_hash(const struct pollyufc_site *site, unsigned phase_count) {
  const uint32_t numbers[] = {site->objective, site->size_count, site->address_count,
                              site->fixed_cap_khz, site->entry_phases};
  uint64_t hash = hash_add(POLLYUFC_HASH_START, numbers, sizeof numbers);
  hash = hash_add(hash, &site->max_slowdown_percent, sizeof site->max_slowdown_percent);
  hash = hash_add(hash, site->summary, site->summary_bytes);
  hash = hash_add(hash, site->core_table, site->core_table_bytes);
  hash = hash_add(hash, site->phase_lines, phase_count * sizeof *site->phase_lines);
  hash = hash_add_text(hash, site->machine);
  hash = hash_add_text(hash, site->function);
  return hash_add_text(hash, site->file);
}

static struct pollyufc_region_info *region_find(uint64_t hash) {
  struct pollyufc_region_info *region =
      atomic_load_explicit(&buckets[hash % BUCKET_COUNT], memory_order_acquire);
  while (region && region->hash != hash)
    region = region->next;
  return region;
}

static void *bytes_copy(const void *bytes, size_t count) {
  void *copy = bytes ? pollyufc_allocate(count) : NULL;
  return copy ? memcpy(copy, bytes, count) : NULL;
}

/* Without memory a name is lost, and the region still works. */
static char *text_copy(const char *text) {
  return text ? bytes_copy(text, strlen(text) + 1) : NULL;
}

/* Gives each phase its own of `count` strings in a row, or the last. */
static void phase_texts_copy(const char **copies, unsigned phase_count, const char *text,
                             unsigned count) {
  for (unsigned i = 0; i < phase_count; i++) {
    bool has_own = text && (!i || i < count);
    copies[i] = has_own ? text_copy(text) : copies[i ? i - 1 : 0];
    text = has_own ? text + strlen(text) + 1 : NULL;
  }
}

static void region_link(struct pollyufc_region_info *region) {
  region->first_history = history_count;
  history_count += region->phase_count;
  region->next = buckets[region->hash % BUCKET_COUNT];
  region->older = newest;
  newest = buckets[region->hash % BUCKET_COUNT] = region;
}

/* Lets the environment override what was compiled in, and decides whether the region is capped.
 * One fixed cap for all regions holds even on an unknown CPU: that is how it is calibrated. */
static struct pollyufc_region_info *region_publish(struct pollyufc_region_info *region,
                                                   const char *machine_text) {
  const struct pollyufc_settings *settings = &pollyufc_state.settings;
  if (settings->has_objective)
    region->policy.objective = settings->policy.objective;
  if (settings->has_max_slowdown)
    region->policy.max_slowdown_percent = settings->policy.max_slowdown_percent;
  if (settings->cap_khz)
    region->fixed_cap_khz = settings->cap_khz;
  region->trends = region->summary ? pollyufc_traffic_bound_trends(region->summary)
                                   : (struct pollyufc_bound_trends){UINT32_MAX, UINT32_MAX};
  region->machine = pollyufc_state_machine(machine_text);
  region->may_cap = region->machine && (!region->machine->uncalibrated || settings->cap_khz);
  if (region->source == POLLYUFC_SOURCE_LEARNED)
    region->may_cap &= settings->learn && pollyufc_state.has_device && !settings->cap_khz;
  if (!region->machine || (!region->may_cap && !pollyufc_state.is_tracing))
    region->phase_count = 0;
  region->mark.gate = region->phase_count;
  region_link(region);
  return region;
}

struct pollyufc_region_info *pollyufc_newest_region(void) { return newest; }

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

static void region_copy_site(struct pollyufc_region_info *region,
                             const struct pollyufc_site *site) {
  region->size_count = site->size_count;
  region->address_count = site->address_count;
  region->entry_phases = site->entry_phases;
  phase_texts_copy(region->functions, region->phase_count, site->function, site->place_count);
  phase_texts_copy(region->files, region->phase_count, site->file, site->place_count);
  for (unsigned i = 0; site->size_names && i < site->size_count; i++)
    region->size_names[i] = text_copy(site->size_names[i]);
  for (unsigned i = 0; site->phase_lines && i < region->phase_count; i++)
    region->phase_lines[i] = site->phase_lines[i];
  void *table = bytes_copy(site->core_table, site->core_table_bytes);
  region->core = (struct pollyufc_core_table){table, table ? site->core_table_bytes : 0};
  region->policy = (struct pollyufc_policy){site->objective, site->max_slowdown_percent};
  region->fixed_cap_khz = site->fixed_cap_khz;
}

/* A library may have thousands of unreadable sites; one line tells of them all. */
static struct pollyufc_region_info *site_refuse(const struct pollyufc_error *error) {
  static bool told;
  if (!told)
    pollyufc_warn("a region runs uncapped: %s", error->message);
  told = true;
  return &left_alone;
}

static struct pollyufc_region_info *region_make_for_site(const struct pollyufc_site *site) {
  struct pollyufc_error error;
  struct pollyufc_summary *summary = site_read(site, &error);
  if (!summary)
    return site_refuse(&error);
  unsigned phase_count = pollyufc_summary_phase_count(summary);
  uint64_t hash = site_hash(site, phase_count);
  struct pollyufc_region_info *known = region_find(hash);
  struct pollyufc_region_info *region = known ? NULL : pollyufc_allocate(sizeof *region);
  if (!region) {
    pollyufc_summary_free(summary);
    return known ? known : &left_alone;
  }
  region->hash = hash;
  region->summary = summary;
  region->phase_count = phase_count;
  region_copy_site(region, site);
  return region_publish(region, site->machine);
}

static void site_register(void *data) {
  struct pollyufc_site *site = data;
  if (!pollyufc_site_region(site))
    __atomic_store_n(&site->state, region_make_for_site(site), __ATOMIC_RELEASE);
}

struct pollyufc_region_info *pollyufc_site_register(struct pollyufc_site *site) {
  if (!pollyufc_site_region(site))
    pollyufc_slow_path(site_register, site);
  return pollyufc_site_region(site);
}

struct call_site {
  struct pollyufc_site *site;
  const char *symbol;
};

static struct pollyufc_region_info *region_make_for_call(const struct call_site *call) {
  struct pollyufc_site site = *call->site;
  struct pollyufc_routine routine;
  if (site.version > POLLYUFC_SITE_VERSION || site.objective > POLLYUFC_OBJECTIVE_PERFORMANCE ||
      !pollyufc_routine_find(call->symbol, &routine))
    return &left_alone;
  const char *size_names[POLLYUFC_CALL_SIZES];
  for (unsigned i = 0; i < POLLYUFC_CALL_SIZES; i++)
    size_names[i] = pollyufc_routine_size_name(&routine, i);
  site.function = call->symbol;
  site.size_names = size_names;
  site.size_count = POLLYUFC_CALL_SIZES;
  site.address_count = POLLYUFC_CALL_ARRAYS;
  uint64_t hash = site_hash(&site, 1);
  struct pollyufc_region_info *known = region_find(hash);
  struct pollyufc_region_info *region = known ? NULL : pollyufc_allocate(sizeof *region);
  if (!region)
    return known ? known : &left_alone;
  region->hash = hash;
  region->source = POLLYUFC_SOURCE_LIBRARY;
  region->routine = routine;
  region->phase_count = 1;
  region_copy_site(region, &site);
  return region_publish(region, site.machine);
}

static void call_site_register(void *data) {
  const struct call_site *call = data;
  if (!pollyufc_site_region(call->site))
    __atomic_store_n(&call->site->state, region_make_for_call(call), __ATOMIC_RELEASE);
}

void pollyufc_call_site_register(struct pollyufc_site *site, const char *symbol) {
  pollyufc_slow_path(call_site_register, &(struct call_site){site, symbol});
}

/* Marks may share a line, or have none. Their places within a page outlast a reload. */
static struct pollyufc_region_info *region_make_for_mark(const struct pollyufc_mark *mark) {
  struct pollyufc_site site = mark->site;
  if (site.version > POLLYUFC_SITE_VERSION || site.objective > POLLYUFC_OBJECTIVE_PERFORMANCE ||
      !(site.max_slowdown_percent >= 0))
    return &left_alone;
  site.size_count = site.address_count = 0;
  uint64_t hash = hash_add_text(site_hash(&site, 1), mark->reason) + (uintptr_t)mark % 4096;
  struct pollyufc_region_info *known = region_find(hash);
  struct pollyufc_region_info *region = known ? NULL : pollyufc_allocate(sizeof *region);
  if (!region)
    return known ? known : &left_alone;
  region->hash = hash;
  region->source = POLLYUFC_SOURCE_LEARNED;
  region->phase_count = 1;
  region->mark.reason = text_copy(mark->reason);
  region->mark.advice = text_copy(mark->advice);
  region_copy_site(region, &site);
  return region_publish(region, site.machine);
}

static void mark_register(void *data) {
  struct pollyufc_mark *mark = data;
  if (pollyufc_site_region(&mark->site))
    return;
  struct pollyufc_region_info *region = region_make_for_mark(mark);
  __atomic_store_n(&mark->site.state, region, __ATOMIC_RELEASE);
  __atomic_store_n(&mark->gate, &region->mark.gate, __ATOMIC_RELEASE);
}

struct pollyufc_region_info *pollyufc_mark_register(struct pollyufc_mark *mark) {
  pollyufc_slow_path(mark_register, mark);
  return pollyufc_site_region(&mark->site);
}

struct context {
  struct pollyufc_region_info *region;
  uint64_t hash;
};

static void context_register(void *data) {
  const struct context *context = data;
  const struct pollyufc_region_info *region = context->region;
  if (region_find(context->hash))
    return;
  context->region->mark.context_count++;
  struct pollyufc_region_info *copy = pollyufc_allocate(sizeof *copy);
  if (!copy)
    return;
  *copy = (struct pollyufc_region_info){.phase_count = 1,
                                        .hash = context->hash,
                                        .functions = {region->functions[0]},
                                        .files = {region->files[0]},
                                        .phase_lines = {region->phase_lines[0]},
                                        .source = region->source,
                                        .machine = region->machine,
                                        .policy = region->policy,
                                        .fixed_cap_khz = region->fixed_cap_khz,
                                        .may_cap = region->may_cap};
  region_link(copy);
}

struct pollyufc_region_info *pollyufc_mark_context(struct pollyufc_region_info *region,
                                                   uint64_t outer_hash) {
  struct context context = {region, hash_add(region->hash, &outer_hash, sizeof outer_hash)};
  if (!region_find(context.hash) && region->mark.context_count < MAX_CONTEXTS)
    pollyufc_slow_path(context_register, &context);
  struct pollyufc_region_info *copy = region_find(context.hash);
  return copy ? copy : region;
}

/* In one pass, without a call to libc. */
static uint64_t name_hash(const char *name) {
  uint64_t hash = POLLYUFC_HASH_START;
  for (; *name; name++)
    hash = pollyufc_hash_add(hash, name, 1);
  return hash;
}

struct pollyufc_region_info *pollyufc_name_region(const char *name) {
  return region_find(name_hash(name));
}

static void name_register(void *name) {
  if (pollyufc_name_region(name))
    return;
  if (++name_count == MAX_NAMES)
    pollyufc_warn("%d regions have been named; further names run uncapped", MAX_NAMES);
  struct pollyufc_region_info *region = pollyufc_allocate(sizeof *region);
  if (!region)
    return;
  region->hash = name_hash(name);
  region->source = POLLYUFC_SOURCE_MARKED;
  region->phase_count = 1;
  region->size_count = POLLYUFC_MARK_SIZES;
  region->functions[0] = text_copy(name);
  region->policy = pollyufc_policy_default();
  region_publish(region, NULL);
}

struct pollyufc_region_info *pollyufc_name_register(const char *name) {
  if (name_count < MAX_NAMES)
    pollyufc_slow_path(name_register, (void *)name);
  return pollyufc_name_region(name);
}

double pollyufc_mark_figure(const int64_t *sizes, unsigned which) {
  double figure;
  memcpy(&figure, &sizes[which], sizeof figure);
  return figure > 0 ? fmin(figure, LARGEST_FIGURE) : 0;
}

double pollyufc_region_bound_operations(const struct pollyufc_region_info *region,
                                        const int64_t *sizes) {
  if (region->summary)
    return pollyufc_traffic_bound_operations(region->summary, sizes);
  if (region->source == POLLYUFC_SOURCE_LIBRARY)
    return pollyufc_call_bound_operations(&region->routine, sizes);
  return pollyufc_mark_figure(sizes, POLLYUFC_MARK_FLOPS) +
         pollyufc_mark_figure(sizes, POLLYUFC_MARK_BYTES) / sizeof(double);
}
