/* Sweeps: a program's time and energy at several uncore frequencies, and their CSV files. */
#ifndef POLLYUFC_TOOL_FORMATS_SWEEP_H
#define POLLYUFC_TOOL_FORMATS_SWEEP_H

#include "model/roofline/roofline.h"

#include <glib.h>

enum {
  POLLYUFC_SWEEP_FORMAT = 1,
  POLLYUFC_MAX_SWEEPS = 64,
  POLLYUFC_MAX_SWEEP_POINTS = 128,
};

struct pollyufc_sweep_point {
  uint32_t uncore_khz;
  double seconds;
  double joules; /* NAN where energy was not measured. */
};

struct pollyufc_sweep {
  char *program;
  bool is_simulated;
  double threads;      /* 0 where it is not known. */
  double dram_bytes;   /* As the model counts them in its regions; 0 where not known. */
  uint32_t chosen_khz; /* The cap that the model chose for most of the program's time, or 0. */
  bool has_policy;     /* Older files do not tell what that choice was for. */
  struct pollyufc_policy policy;
  unsigned count;
  struct pollyufc_sweep_point points[POLLYUFC_MAX_SWEEP_POINTS]; /* By rising frequency. */
};

/* An empty array that owns its sweeps. */
GPtrArray *pollyufc_sweeps_new(void);

/* One sweep for each program in a file, in which repeated points count by their median. The caller
 * frees the array, and with it the sweeps, with g_ptr_array_unref. */
GPtrArray *pollyufc_sweeps_read(const char *path, struct pollyufc_error *error);

/* The median of several runs at one frequency. */
struct pollyufc_sweep_point pollyufc_sweep_points_merge(const struct pollyufc_sweep_point *points,
                                                        size_t count);

/* The text of a file, which the caller frees with g_free. */
char *pollyufc_sweep_format(const struct pollyufc_sweep *sweep);

/* The point that serves a policy best; the last one stands for no cap. NULL if that takes energy
 * and there is none. */
const struct pollyufc_sweep_point *pollyufc_sweep_find_best(const struct pollyufc_sweep *sweep,
                                                            const struct pollyufc_policy *policy);

#endif
