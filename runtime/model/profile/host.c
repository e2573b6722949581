#include "model/profile/host.h"

#include "support/cpu_id.h"
#include "support/cpus.h"
#include "support/sysfs.h"
#include "support/text.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef __x86_64__
#include <cpuid.h>
#endif

enum { MAX_SOCKETS = 64, MAX_CLUSTERS = 16, MAX_CACHE_FOLDERS = 8 };

/* A mock tree may stand for another CPU. */
static bool mock_cpuid_read(char text[POLLYUFC_CPUID_BYTES]) {
  const char *root = pollyufc_sysfs_root();
  if (strcmp(root, "/sys") == 0)
    return false;
  struct pollyufc_cpu_id cpu = pollyufc_cpu_id_read(root);
  snprintf(text, POLLYUFC_CPUID_BYTES, "%s-%u-%X",
           cpu.vendor == POLLYUFC_VENDOR_AMD ? "AuthenticAMD" : "GenuineIntel", cpu.family,
           cpu.model);
  return cpu.family != 0 &&
         (cpu.vendor == POLLYUFC_VENDOR_AMD || cpu.vendor == POLLYUFC_VENDOR_INTEL);
}

/* Writes the CPU's vendor, family and model as perf names them. */
static void cpuid_read(char text[POLLYUFC_CPUID_BYTES]) {
  text[0] = 0;
#ifdef __x86_64__
  unsigned signature, unused, vendor[4] = {0};
  __cpuid(0, unused, vendor[0], vendor[2], vendor[1]);
  __cpuid(1, signature, unused, unused, unused);
  unsigned family = signature >> 8 & 0xf, model = signature >> 4 & 0xf;
  if (family >= 6)
    model |= signature >> 12 & 0xf0;
  if (family == 15)
    family += signature >> 20 & 0xff;
  snprintf(text, POLLYUFC_CPUID_BYTES, "%.12s-%u-%X", (const char *)vendor, family, model);
#endif
}

struct pollyufc_host pollyufc_host_get(void) {
  struct pollyufc_host host = {.site_folder = "/etc/pollyufc"};
  if (!mock_cpuid_read(host.cpuid))
    cpuid_read(host.cpuid);
  const char *config = secure_getenv("XDG_CONFIG_HOME"), *home = secure_getenv("HOME");
  if (config && *config)
    snprintf(host.user_folder, sizeof host.user_folder, "%s/pollyufc", config);
  else if (home && *home)
    snprintf(host.user_folder, sizeof host.user_folder, "%s/.config/pollyufc", home);
  return host;
}

/* ---- Lists of CPUs' identities ---- */

static const char separators[] = ", \t";

struct models {
  char vendor[16];
  uint32_t family, first, last;
};

static bool model_scan(const char **text, uint32_t *model) {
  char *end;
  unsigned long number = strtoul(*text, &end, 16);
  bool is_model = strspn(*text, "0123456789abcdefABCDEF") > 0 && number <= 0xFF;
  *text = end;
  *model = (uint32_t)number;
  return is_model;
}

/* Reads the item at the start of a list. */
static bool models_parse(const char *text, struct models *models) {
  size_t length = strcspn(text, "-, \t");
  if (length == 0 || length >= sizeof models->vendor)
    return false;
  pollyufc_text_copy(models->vendor, length + 1, text);
  text += length;
  if (!pollyufc_text_skip(&text, "-") || !pollyufc_text_scan_number(&text, &models->family) ||
      !pollyufc_text_skip(&text, "-") || !model_scan(&text, &models->first))
    return false;
  models->last = models->first;
  return (!pollyufc_text_skip(&text, "..") || model_scan(&text, &models->last)) &&
         models->first <= models->last && strchr(separators, *text);
}

static const char *item_first(const char *list) { return list + strspn(list, separators); }

static const char *item_next(const char *item) {
  return item_first(item + strcspn(item, separators));
}

bool pollyufc_cpuids_hold(const char *list, const char *cpuid) {
  struct models cpu, models;
  if (!models_parse(cpuid, &cpu))
    return false;
  for (const char *item = item_first(list); *item; item = item_next(item))
    if (models_parse(item, &models) && pollyufc_name_is(models.vendor, cpu.vendor) &&
        models.family == cpu.family && models.first <= cpu.first && cpu.first <= models.last)
      return true;
  return false;
}

const char *pollyufc_cpuids_find_fault(const char *list) {
  struct models models;
  for (const char *item = item_first(list); *item; item = item_next(item))
    if (!models_parse(item, &models))
      return item;
  return NULL;
}

/* ---- sysfs ---- */

/* A path that was cut short is one that open refuses. */
struct folder {
  char path[PATH_MAX + 1];
};

#define FOLDER_SET(folder, root, format, ...)                                                      \
  snprintf((folder).path, sizeof(folder).path, "%s/devices/system/cpu/" format, root, __VA_ARGS__)

static uint32_t number_read(const struct folder *folder, const char *file) {
  uint32_t number;
  return pollyufc_sysfs_read_number(folder->path, file, &number) ? number : 0;
}

/* Adds the CPUs that a file lists. */
static bool cpus_read(const struct folder *folder, const char *file, struct pollyufc_cpus *cpus) {
  char text[4096];
  struct pollyufc_cpus listed;
  if (!pollyufc_sysfs_read(text, sizeof text, "%s/%s", folder->path, file) ||
      !pollyufc_cpus_parse(text, &listed))
    return false;
  pollyufc_cpus_unite(cpus, &listed);
  return true;
}

/* Without the kernel's list, the CPUs are those from 0 up that have a folder. */
static void online_read(const char *root, struct pollyufc_cpus *online) {
  struct folder folder;
  FOLDER_SET(folder, root, "%s", "");
  if (cpus_read(&folder, "online", online))
    return;
  for (unsigned cpu = 0; cpu < POLLYUFC_MAX_CPUS; cpu++) {
    FOLDER_SET(folder, root, "cpu%u", cpu);
    if (access(folder.path, F_OK) != 0)
      return;
    pollyufc_cpus_add(online, cpu);
  }
}

/* Counts the sockets, and gives one CPU for each core of the first. The others are taken to be
 * like it, so one look at each is enough. */
static unsigned sockets_read(const char *root, struct pollyufc_cpus *cores) {
  struct pollyufc_cpus online = {0}, seen = {0};
  online_read(root, &online);
  uint32_t packages[MAX_SOCKETS];
  unsigned count = 0;
  for (int cpu = -1; (cpu = pollyufc_cpus_next(&online, cpu)) >= 0 && count < MAX_SOCKETS;) {
    struct folder folder;
    FOLDER_SET(folder, root, "cpu%d/topology", cpu);
    if (pollyufc_cpus_has(&seen, (unsigned)cpu) ||
        !pollyufc_sysfs_read_number(folder.path, "physical_package_id", &packages[count]))
      continue;
    unsigned socket = 0;
    while (packages[socket] != packages[count])
      socket++;
    count += socket == count;
    if (socket == 0)
      pollyufc_cpus_add(cores, (unsigned)cpu);
    cpus_read(&folder, socket == 0 ? "thread_siblings_list" : "core_siblings_list", &seen);
  }
  return count;
}

static bool cache_read(const struct folder *folder, const struct pollyufc_cpus *cores,
                       struct pollyufc_cache *cache) {
  char size[32];
  const char *rest = size;
  uint32_t kib;
  struct pollyufc_cpus sharers = {0};
  if (!pollyufc_sysfs_read(size, sizeof size, "%s/size", folder->path) ||
      !pollyufc_text_scan_number(&rest, &kib) || strcmp(rest, "K") != 0 ||
      !cpus_read(folder, "shared_cpu_list", &sharers))
    return false;
  *cache = (struct pollyufc_cache){.bytes = kib * UINT64_C(1024),
                                   .ways = number_read(folder, "ways_of_associativity"),
                                   .cores = pollyufc_cpus_count_common(&sharers, cores)};
  return true;
}

/* Those of the first core, which on a hybrid part is a large one. */
static void caches_read(const char *root, const struct pollyufc_cpus *cores,
                        struct pollyufc_hierarchy *caches) {
  for (unsigned index = 0; index < MAX_CACHE_FOLDERS; index++) {
    struct folder folder;
    FOLDER_SET(folder, root, "cpu%d/cache/index%u", pollyufc_cpus_first(cores), index);
    char type[16];
    if (!pollyufc_sysfs_read(type, sizeof type, "%s/type", folder.path))
      return;
    unsigned level = caches->level_count;
    if (strcmp(type, "Instruction") == 0 || level == POLLYUFC_MAX_LEVELS ||
        number_read(&folder, "level") != level + 1 ||
        !cache_read(&folder, cores, &caches->levels[level]))
      continue;
    if (caches->level_count++ == 0)
      caches->line_bytes = number_read(&folder, "coherency_line_size");
  }
}

/* The upper limit may be another program's cap just now, so the initial one counts too. No cap
 * moves the lower limit. */
static bool range_read(const struct folder *folder, struct pollyufc_hardware *hardware) {
  uint32_t limit_khz = number_read(folder, "max_freq_khz");
  uint32_t initial_khz = number_read(folder, "initial_max_freq_khz");
  hardware->uncore_min_khz = number_read(folder, "min_freq_khz");
  hardware->uncore_max_khz = limit_khz > initial_khz ? limit_khz : initial_khz;
  return limit_khz != 0;
}

/* With TPMI a package's folder spans its I/O dies too, whose range is another. Compute dies come
 * first among the clusters. */
static void uncore_read(const char *root, struct pollyufc_hardware *hardware) {
  struct folder folder;
  for (unsigned cluster = 0; cluster < MAX_CLUSTERS; cluster++) {
    FOLDER_SET(folder, root, "intel_uncore_frequency/uncore%02u", cluster);
    char agents[64] = "";
    if (access(folder.path, F_OK) != 0)
      continue;
    pollyufc_sysfs_read(agents, sizeof agents, "%s/agent_types", folder.path);
    if (strcmp(agents, "io") != 0 && range_read(&folder, hardware))
      return;
  }
  FOLDER_SET(folder, root, "intel_uncore_frequency/%s", "package_00_die_00");
  range_read(&folder, hardware);
}

struct pollyufc_hardware pollyufc_hardware_read(const char *sysfs_root) {
  struct pollyufc_hardware hardware = {0};
  struct pollyufc_cpus cores = {0};
  hardware.sockets = sockets_read(sysfs_root, &cores);
  hardware.socket_cores = pollyufc_cpus_count(&cores);
  caches_read(sysfs_root, &cores, &hardware.caches);
  uncore_read(sysfs_root, &hardware);
  return hardware;
}
