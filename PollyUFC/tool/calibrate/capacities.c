/* How much a job really has of the last cache and of the TLB. Each shows as the working set at
 * which a walk slows down. */
#include "model/roofline/roofline.h"
#include "tool/calibrate/calibration.h"
#include "tool/support/units.h"

#include <glib.h>
#include <math.h>

enum { BISECTIONS = 5, FEWEST_PAGES = 256, MOST_PAGES = 8192 };

/* Hashing and replacement keep even a lone job from filling a cache to the brim. */
static const double whole_share = 0.7;

/* A smaller step in the time of a walk is lost in the noise. */
static const double least_step = 1.3;

static double unit_seconds(struct pollyufc_calibration *calibration,
                           enum pollyufc_microbench_kind kind, double bytes) {
  struct pollyufc_microbench microbench = {.kind = kind, .bytes = (size_t)bytes};
  return 1 / pollyufc_calibration_sample(calibration, microbench, 0.7).per_second;
}

/* The working set between `low` and `high` at which a unit of the microbench takes `seconds`. */
static double knee_find(struct pollyufc_calibration *calibration,
                        enum pollyufc_microbench_kind kind, double low, double high,
                        double seconds) {
  for (unsigned i = 0; i < BISECTIONS; i++) {
    double middle = sqrt(low * high);
    *(unit_seconds(calibration, kind, middle) < seconds ? &low : &high) = middle;
  }
  return sqrt(low * high);
}

/* On a shared host, other tenants' lines push a job's out of the last cache. */
static void last_cache_survey(struct pollyufc_calibration *calibration) {
  struct pollyufc_machine *machine = calibration->machine;
  unsigned last = machine->hierarchy.level_count - 1;
  double hit = pollyufc_curve_seconds_per_byte(&machine->speeds[last].core_bytes_per_second,
                                               machine->uncore_max_khz);
  double miss = 1 / pollyufc_roof_bytes_per_second(machine, 1, machine->uncore_max_khz);
  if (last == 0 || miss < least_step * hit)
    return;
  double bytes = (double)machine->hierarchy.levels[last].bytes, halfway = (hit + miss) / 2;
  if (unit_seconds(calibration, POLLYUFC_MICROBENCH_LOAD, whole_share * bytes) > halfway)
    machine->last_cache_share =
        knee_find(calibration, POLLYUFC_MICROBENCH_LOAD, bytes / 32, whole_share * bytes, halfway) /
        bytes;
  pollyufc_calibration_mark(calibration, &machine->last_cache_share);
  pollyufc_calibration_tell(calibration, "%s holds a stream of %.0f%% of its size",
                            pollyufc_level_name(last), 100 * machine->last_cache_share);
}

/* What a load of a walk over some pages would take if translation were free. */
static double untranslated_seconds(const struct pollyufc_machine *machine, double pages) {
  struct pollyufc_work work =
      pollyufc_work_of_walk(machine, pages * machine->hierarchy.line_bytes, 1, true);
  return pollyufc_predict(machine, &work, 1, machine->uncore_max_khz).seconds;
}

/* The walk is over memory as programs get it, so it finds no TLB where that has huge pages. */
static void tlb_survey(struct pollyufc_calibration *calibration) {
  struct pollyufc_machine *machine = calibration->machine;
  double pitch = POLLYUFC_PAGE_BYTES + machine->hierarchy.line_bytes;
  double hit = untranslated_seconds(machine, MOST_PAGES);
  double miss = unit_seconds(calibration, POLLYUFC_MICROBENCH_PAGES, MOST_PAGES * pitch);
  machine->tlb = (struct pollyufc_tlb){0};
  pollyufc_machine_mark(machine, &machine->tlb.entries, POLLYUFC_BASIS_NONE, "");
  pollyufc_machine_mark(machine, &machine->tlb.miss_seconds, POLLYUFC_BASIS_NONE, "");
  if (miss < least_step * hit) {
    pollyufc_calibration_tell(calibration, "TLB   misses cost nothing that shows");
    return;
  }
  double bytes = knee_find(calibration, POLLYUFC_MICROBENCH_PAGES, FEWEST_PAGES * pitch,
                           MOST_PAGES * pitch, (hit + miss) / 2);
  machine->tlb = (struct pollyufc_tlb){(unsigned)lround(bytes / pitch), miss - hit};
  pollyufc_calibration_mark(calibration, &machine->tlb.entries);
  pollyufc_calibration_mark(calibration, &machine->tlb.miss_seconds);
  pollyufc_calibration_tell(calibration, "TLB   %u pages, %s a miss", machine->tlb.entries,
                            pollyufc_quantity(machine->tlb.miss_seconds, "s").text);
}

void pollyufc_calibration_survey_capacities(struct pollyufc_calibration *calibration) {
  last_cache_survey(calibration);
  tlb_survey(calibration);
}
