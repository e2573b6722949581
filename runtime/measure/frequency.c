#include "measure/frequency.h"

#include "support/sysfs.h"

#include <glob.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

/* With TPMI only the clusters have the file, and otherwise there are only packages. */
double pollyufc_frequency_read_khz(void) {
  char pattern[PATH_MAX];
  snprintf(pattern, sizeof pattern, "%s/devices/system/cpu/intel_uncore_frequency/*",
           pollyufc_sysfs_root());
  glob_t folders = {0};
  glob(pattern, GLOB_NOSORT, NULL, &folders);
  double highest_khz = NAN;
  for (size_t i = 0; i < folders.gl_pathc; i++) {
    char agents[64] = "";
    uint32_t khz;
    pollyufc_sysfs_read(agents, sizeof agents, "%s/agent_types", folders.gl_pathv[i]);
    if (strcmp(agents, "io") != 0 &&
        pollyufc_sysfs_read_number(folders.gl_pathv[i], "current_freq_khz", &khz) && khz)
      highest_khz = fmax(highest_khz, khz);
  }
  globfree(&folders);
  return highest_khz;
}
