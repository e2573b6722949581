/* The child's events are opened on the calling thread, disabled and inherited. The child's exec
 * enables its copies, and the kernel adds them to ours. */
#include "measure/counters.h"

#include "measure/recipes.h"
#include "model/profile/host.h"
#include "support/cpus.h"
#include "support/sysfs.h"

#include <errno.h>
#include <math.h>
#include <perfmon/pfmlib_perf_event.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_EVENTS = 512 };

/* One term of a count, on one PMU and, for a memory controller, one socket. */
struct event {
  int file;
  enum pollyufc_count count;
  const struct pollyufc_term *term;
};

struct pollyufc_counters {
  unsigned event_count;
  struct event events[MAX_EVENTS];
  struct pollyufc_error lacks[POLLYUFC_COUNT_KINDS]; /* Empty for what is counted. */
};

/* The layout of read() for our read_format. */
struct sample {
  uint64_t value;
  uint64_t enabled_ns;
  uint64_t running_ns;
};

static bool count_is_uncore(enum pollyufc_count count) {
  return count == POLLYUFC_COUNT_DRAM_BYTES;
}

static bool term_encode(const struct pollyufc_term *term, const pfm_pmu_info_t *pmu,
                        struct perf_event_attr *attributes) {
  char name[256];
  snprintf(name, sizeof name, "%s::%s", pmu->name, term->event);
  *attributes = (struct perf_event_attr){.size = sizeof *attributes};
  pfm_perf_encode_arg_t argument = {.attr = attributes, .size = sizeof argument};
  int levels = pmu->type == PFM_PMU_TYPE_UNCORE ? PFM_PLM0 | PFM_PLM3 : PFM_PLM3;
  int status = pfm_get_os_event_encoding(name, levels, PFM_OS_PERF_EVENT, &argument);
  attributes->config |= term->extra_bits;
  return status == PFM_SUCCESS;
}

static const struct pollyufc_count_recipe *recipe_find(enum pollyufc_count count,
                                                       const pfm_pmu_info_t *pmu) {
  for (unsigned i = 0; i < pollyufc_recipe_count; i++) {
    const struct pollyufc_count_recipe *recipe = &pollyufc_recipes[i];
    bool fits = recipe->count == count;
    struct perf_event_attr attributes;
    for (unsigned t = 0; fits && t < POLLYUFC_MAX_TERMS && recipe->terms[t].event; t++)
      fits = recipe->terms[t].optional || term_encode(&recipe->terms[t], pmu, &attributes);
    if (fits)
      return recipe;
  }
  return NULL;
}

static bool refusal_explain(struct pollyufc_error *lack, bool uncore) {
  if (errno == EACCES || errno == EPERM)
    return pollyufc_fail(lack, "no permission: it needs kernel.perf_event_paranoid at %d or less",
                         uncore ? 0 : 2);
  if (errno == ENOENT || errno == ENODEV || errno == EOPNOTSUPP || errno == ENOSYS)
    return pollyufc_fail(lack, "the kernel offers no such counter, as in most virtual machines");
  return pollyufc_fail(lack, "perf_event_open: %s", strerror(errno));
}

/* `cpu` is -1 for an event of the child. */
static bool event_open(struct pollyufc_counters *counters, struct event event,
                       struct perf_event_attr attributes, int cpu) {
  struct pollyufc_error *lack = &counters->lacks[event.count];
  if (counters->event_count == MAX_EVENTS)
    return pollyufc_fail(lack, "it needs more than %d events", MAX_EVENTS);
  bool uncore = cpu >= 0;
  attributes.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
  attributes.disabled = attributes.inherit = attributes.enable_on_exec = !uncore;
  if (uncore)
    attributes.exclude_guest = attributes.exclude_host = attributes.exclude_hv = 0;
  event.file = perf_event_open(&attributes, uncore ? -1 : 0, cpu, -1, PERF_FLAG_FD_CLOEXEC);
  if (event.file < 0)
    return refusal_explain(lack, uncore);
  counters->events[counters->event_count++] = event;
  return true;
}

/* A memory controller is read through one CPU of each socket, which the kernel lists. */
static bool event_open_on_sockets(struct pollyufc_counters *counters, struct event event,
                                  struct perf_event_attr attributes) {
  char list[256];
  struct pollyufc_cpus cpus;
  if (!pollyufc_sysfs_read(list, sizeof list, "%s/bus/event_source/devices/uncore_imc_0/cpumask",
                           pollyufc_sysfs_root()) ||
      !pollyufc_cpus_parse(list, &cpus))
    return pollyufc_fail(&counters->lacks[event.count], "the kernel offers no uncore_imc counters");
  for (int cpu = -1; (cpu = pollyufc_cpus_next(&cpus, cpu)) >= 0;)
    if (!event_open(counters, event, attributes, cpu))
      return false;
  return true;
}

static bool recipe_open(struct pollyufc_counters *counters,
                        const struct pollyufc_count_recipe *recipe, const pfm_pmu_info_t *pmu) {
  for (unsigned t = 0; t < POLLYUFC_MAX_TERMS && recipe->terms[t].event; t++) {
    struct event event = {.count = recipe->count, .term = &recipe->terms[t]};
    struct perf_event_attr attributes;
    if (event.term->weight == 0 || !term_encode(event.term, pmu, &attributes))
      continue;
    if (count_is_uncore(recipe->count) ? !event_open_on_sockets(counters, event, attributes)
                                       : !event_open(counters, event, attributes, -1))
      return false;
  }
  return true;
}

static void events_close_from(struct pollyufc_counters *counters, unsigned first) {
  while (counters->event_count > first)
    close(counters->events[--counters->event_count].file);
}

/* Opens the count on every PMU that knows it, or on none. The PMUs are those that libpfm4 has
 * found, or the one named. Returns whether any knows it. */
static bool count_open_on(struct pollyufc_counters *counters, enum pollyufc_count count,
                          const char *name) {
  unsigned first = counters->event_count;
  for (int id = PFM_PMU_NONE; id < PFM_PMU_MAX; id++) {
    pfm_pmu_info_t pmu = {.size = sizeof pmu};
    if (pfm_get_pmu_info(id, &pmu) != PFM_SUCCESS ||
        !(name ? strcmp(pmu.name, name) == 0 : pmu.is_present))
      continue;
    const struct pollyufc_count_recipe *recipe = recipe_find(count, &pmu);
    if (recipe && !recipe_open(counters, recipe, &pmu)) {
      events_close_from(counters, first);
      return true;
    }
  }
  return counters->event_count > first;
}

/* For a CPU that libpfm4 4.13 does not know, an older one whose cores encode our events alike. */
static const char *relative_pmu_name(void) {
  static const char *const relatives[][2] = {{"GenuineIntel-6-CF, GenuineIntel-6-AD..AE", "spr"},
                                             {"AuthenticAMD-25-A0..AF", "amd64_fam19h_zen4"}};
  struct pollyufc_host host = pollyufc_host_get();
  for (size_t i = 0; i < sizeof relatives / sizeof *relatives; i++)
    if (pollyufc_cpuids_hold(relatives[i][0], host.cpuid))
      return relatives[i][1];
  return NULL;
}

static void count_open(struct pollyufc_counters *counters, enum pollyufc_count count) {
  const char *relative = relative_pmu_name();
  if (!count_open_on(counters, count, NULL) &&
      !(relative && count_open_on(counters, count, relative)))
    pollyufc_fail(&counters->lacks[count], "libpfm4 knows no such event for this CPU");
}

/* Only a variable lets libpfm4 encode for a PMU that it has not found. The child must not see it.
 */
static int library_start(void) {
  static const char variable[] = "LIBPFM_ENCODE_INACTIVE";
  bool is_ours = relative_pmu_name() && !getenv(variable);
  if (is_ours)
    setenv(variable, "1", 1);
  int status = pfm_initialize();
  if (is_ours)
    unsetenv(variable);
  return status;
}

struct pollyufc_counters *pollyufc_counters_open(unsigned wanted) {
  struct pollyufc_counters *counters = calloc(1, sizeof *counters);
  int status = library_start();
  for (unsigned count = 0; counters && count < POLLYUFC_COUNT_KINDS; count++) {
    if (!(wanted >> count & 1))
      pollyufc_fail(&counters->lacks[count], "it was not asked for");
    else if (status != PFM_SUCCESS)
      pollyufc_fail(&counters->lacks[count], "libpfm4: %s", pfm_strerror(status));
    else
      count_open(counters, count);
  }
  return counters;
}

void pollyufc_counters_close(struct pollyufc_counters *counters) {
  if (counters)
    events_close_from(counters, 0);
  free(counters);
}

const char *pollyufc_counters_lack(const struct pollyufc_counters *counters,
                                   enum pollyufc_count count) {
  if (!counters)
    return "out of memory";
  return *counters->lacks[count].message ? counters->lacks[count].message : NULL;
}

static struct sample event_read(const struct event *event) {
  struct sample sample;
  return read(event->file, &sample, sizeof sample) == sizeof sample ? sample : (struct sample){0};
}

/* The core PMUs of a hybrid part take turns at one child, so their running times add up. Memory
 * controllers run side by side, so their enabled times add up too. */
static void term_add(const struct pollyufc_counters *counters, const struct event *first,
                     struct pollyufc_counts *counts) {
  double value = 0;
  double enabled_ns = 0;
  double running_ns = 0;
  for (const struct event *event = first; event < counters->events + counters->event_count; event++)
    if (event->term == first->term) {
      struct sample sample = event_read(event);
      value += sample.value;
      running_ns += sample.running_ns;
      enabled_ns = count_is_uncore(first->count) ? enabled_ns + sample.enabled_ns
                                                 : fmax(enabled_ns, sample.enabled_ns);
    }
  double coverage = running_ns > 0 ? fmin(1, running_ns / enabled_ns) : 0;
  counts->values[first->count] += coverage > 0 ? first->term->weight * value / coverage : NAN;
  counts->coverage[first->count] = fmin(counts->coverage[first->count], coverage);
}

static bool event_is_first_of_term(const struct pollyufc_counters *counters, unsigned index) {
  for (unsigned i = 0; i < index; i++)
    if (counters->events[i].term == counters->events[index].term)
      return false;
  return true;
}

struct pollyufc_counts pollyufc_counters_read(const struct pollyufc_counters *counters) {
  struct pollyufc_counts counts;
  for (unsigned count = 0; count < POLLYUFC_COUNT_KINDS; count++) {
    bool counted = !pollyufc_counters_lack(counters, count);
    counts.values[count] = counted ? 0 : NAN;
    counts.coverage[count] = counted;
  }
  for (unsigned i = 0; counters && i < counters->event_count; i++)
    if (event_is_first_of_term(counters, i))
      term_add(counters, &counters->events[i], &counts);
  return counts;
}

/* Events that were counted at different times can stray a little outside the range. */
static double share_clamp(double share) { return isfinite(share) ? fmin(1, fmax(0, share)) : NAN; }

struct pollyufc_topdown pollyufc_counts_topdown(const struct pollyufc_counts *counts) {
  double slots = counts->values[POLLYUFC_COUNT_SLOTS];
  struct pollyufc_topdown shares = {
      .retiring = share_clamp(counts->values[POLLYUFC_COUNT_RETIRING_SLOTS] / slots),
      .frontend_bound = share_clamp(counts->values[POLLYUFC_COUNT_FRONTEND_SLOTS] / slots),
      .backend_bound = share_clamp(counts->values[POLLYUFC_COUNT_BACKEND_SLOTS] / slots),
  };
  shares.bad_speculation =
      share_clamp(1 - shares.retiring - shares.frontend_bound - shares.backend_bound);
  return shares;
}

const char *pollyufc_count_name(enum pollyufc_count count) {
  static const char *const names[POLLYUFC_COUNT_KINDS] = {
      "flops",        "dram_bytes",     "dram_fill_bytes",
      "cycles",       "instructions",   "cache_references",
      "cache_misses", "branches",       "branch_misses",
      "slots",        "retiring_slots", "frontend_slots",
      "backend_slots"};
  return names[count];
}
