/* Zones overlap, so only two kinds are added up: packages, and the `dram` zones below them. `psys`
 * and `core` overlap a package, `uncore` is the integrated GPU, and intel-rapl-mmio repeats
 * package 0. A folder's number is not its package's; only the name tells. */
#include "measure/energy.h"

#include "support/clock.h"
#include "support/sysfs.h"

#include <errno.h>
#include <glob.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

struct zone {
  const char *folder;
  bool is_dram;
  unsigned long package;
  uint64_t range_uj; /* 0 if it is not known. */
  uint64_t last_uj;
  int64_t last_ns;
  double joules;
};

struct pollyufc_energy {
  glob_t folders;
  unsigned zone_count;
  struct zone *zones;
};

/* On some AMD parts each die shows the socket's counter. Two zones are taken to be one if a
 * reading of the second lies between two readings of the first. */
static bool zone_repeats(const struct zone *zone, const struct zone *other) {
  uint64_t before, reading, after;
  return zone->is_dram == other->is_dram && zone->package == other->package &&
         pollyufc_sysfs_read_number64(other->folder, "energy_uj", &before) &&
         pollyufc_sysfs_read_number64(zone->folder, "energy_uj", &reading) &&
         pollyufc_sysfs_read_number64(other->folder, "energy_uj", &after) && reading != 0 &&
         before <= reading && reading <= after;
}

/* Whether the folder is a package's, or a die's. */
static bool package_identify(const char *folder, unsigned long *package) {
  static const char prefix[] = "package-";
  char name[64];
  if (!pollyufc_sysfs_read(name, sizeof name, "%s/name", folder) ||
      strncmp(name, prefix, strlen(prefix)) != 0)
    return false;
  *package = strtoul(name + strlen(prefix), NULL, 10);
  return true;
}

/* Whether the folder is a zone that counts. intel-rapl:X:Y lies below intel-rapl:X. */
static bool zone_identify(struct zone *zone) {
  if (package_identify(zone->folder, &zone->package))
    return true;
  char name[64];
  if (!pollyufc_sysfs_read(name, sizeof name, "%s/name", zone->folder) || strcmp(name, "dram") != 0)
    return false;
  char *parent = strndup(zone->folder, strrchr(zone->folder, ':') - zone->folder);
  zone->is_dram = parent && package_identify(parent, &zone->package);
  free(parent);
  return zone->is_dram;
}

/* Fails if the zone counts but cannot be read: a sum without it would be wrong. */
static bool zone_add(struct pollyufc_energy *energy, const char *folder) {
  struct zone zone = {.folder = folder, .last_ns = pollyufc_clock_now_ns()};
  if (!zone_identify(&zone))
    return true;
  if (!pollyufc_sysfs_read_number64(folder, "energy_uj", &zone.last_uj))
    return false;
  pollyufc_sysfs_read_number64(folder, "max_energy_range_uj", &zone.range_uj);
  for (unsigned i = 0; i < energy->zone_count; i++)
    if (zone_repeats(&zone, &energy->zones[i]))
      return true;
  energy->zones[energy->zone_count++] = zone;
  return true;
}

/* Returns 0 or an errno. */
static int zones_find(struct pollyufc_energy *energy, struct pollyufc_error *error) {
  char pattern[PATH_MAX];
  snprintf(pattern, sizeof pattern, "%s/class/powercap/intel-rapl:*", pollyufc_sysfs_root());
  if (glob(pattern, 0, NULL, &energy->folders) == 0)
    energy->zones = calloc(energy->folders.gl_pathc, sizeof *energy->zones);
  for (size_t i = 0; energy->zones && i < energy->folders.gl_pathc; i++) {
    const char *folder = energy->folders.gl_pathv[i];
    if (!zone_add(energy, folder)) {
      int cause = errno;
      pollyufc_fail(error, "cannot read %s/energy_uj: %s", folder, strerror(cause));
      return cause;
    }
  }
  if (energy->zone_count)
    return 0;
  pollyufc_fail(error, "no RAPL package zone in %s/class/powercap", pollyufc_sysfs_root());
  return ENOENT;
}

struct pollyufc_energy *pollyufc_energy_open(struct pollyufc_error *error) {
  struct pollyufc_energy *energy = calloc(1, sizeof *energy);
  if (!energy) {
    pollyufc_fail(error, "out of memory");
    return NULL;
  }
  int cause = zones_find(energy, error);
  if (!cause)
    return energy;
  pollyufc_energy_close(energy);
  errno = cause;
  return NULL;
}

void pollyufc_energy_close(struct pollyufc_energy *energy) {
  if (!energy)
    return;
  globfree(&energy->folders);
  free(energy->zones);
  free(energy);
}

/* The energy since the last reading, of a counter that has fallen. It has wrapped, unless that
 * would take more than any package draws: then it was reset, as after a suspend, and the energy is
 * unknown. A second is added to the time, for readings that come close together. */
static double wrapped_step_uj(const struct zone *zone, uint64_t now_uj, int64_t now_ns) {
  enum { MOST_WATTS = 2000 };
  double step_uj = (double)zone->range_uj - (double)zone->last_uj + (double)now_uj;
  double seconds = (double)(now_ns - zone->last_ns) / POLLYUFC_SECOND + 1;
  return zone->range_uj >= zone->last_uj && step_uj <= MOST_WATTS * seconds * 1e6 ? step_uj : NAN;
}

/* The zone's joules so far. A failed reading is NAN, but the next good one catches up. */
static double zone_read(struct zone *zone) {
  uint64_t now_uj;
  if (!pollyufc_sysfs_read_number64(zone->folder, "energy_uj", &now_uj))
    return NAN;
  int64_t now_ns = pollyufc_clock_now_ns();
  double step_uj = now_uj >= zone->last_uj ? (double)(now_uj - zone->last_uj)
                                           : wrapped_step_uj(zone, now_uj, now_ns);
  zone->last_uj = now_uj;
  zone->last_ns = now_ns;
  zone->joules += step_uj * 1e-6;
  return zone->joules;
}

static double zones_read(struct pollyufc_energy *energy, bool dram) {
  double joules = 0;
  bool found = false;
  for (unsigned i = 0; energy && i < energy->zone_count; i++)
    if (energy->zones[i].is_dram == dram) {
      joules += zone_read(&energy->zones[i]);
      found = true;
    }
  return found ? joules : NAN;
}

struct pollyufc_energy_reading pollyufc_energy_read(struct pollyufc_energy *energy) {
  return (struct pollyufc_energy_reading){zones_read(energy, false), zones_read(energy, true)};
}

static double rise(double before, double after) { return after > before ? after - before : NAN; }

struct pollyufc_energy_reading pollyufc_energy_between(struct pollyufc_energy_reading before,
                                                       struct pollyufc_energy_reading after) {
  return (struct pollyufc_energy_reading){rise(before.package_joules, after.package_joules),
                                          rise(before.dram_joules, after.dram_joules)};
}

double pollyufc_energy_total_joules(struct pollyufc_energy_reading reading) {
  return reading.package_joules + (isnan(reading.dram_joules) ? 0 : reading.dram_joules);
}
