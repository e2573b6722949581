#include "tool/formats/sweep.h"

#include "support/ini.h"
#include "tool/support/cli.h"
#include "tool/support/statistics.h"
#include "tool/table/table.h"

#include <math.h>
#include <string.h>

static const char *const frequency_names[] = {"uncore_khz", "uncore_mhz", "uncore_ghz", NULL};

struct columns {
  int format, program, frequency, seconds, joules, source, threads, dram_bytes, chosen;
  int objective, max_slowdown;
  double khz_per_unit;
};

/* A row of a file, with the sweep that it belongs to. */
struct run {
  unsigned sweep;
  unsigned row;
  struct pollyufc_sweep_point point;
};

static int column_find_any(struct pollyufc_table *table, const char *const *names) {
  int column = POLLYUFC_TABLE_NO_COLUMN;
  for (; *names && column == POLLYUFC_TABLE_NO_COLUMN; names++)
    column = pollyufc_table_find_column(table, *names);
  return column;
}

static struct columns columns_find(struct pollyufc_table *table) {
  struct columns columns = {
      .format = pollyufc_table_find_column(table, "format"),
      .program = pollyufc_table_find_column(table, "program"),
      .frequency = column_find_any(table, frequency_names),
      .seconds =
          column_find_any(table, (const char *const[]){"seconds", "time_s", "time_seconds", NULL}),
      .joules = column_find_any(table,
                                (const char *const[]){"joules", "energy_j", "energy_joules", NULL}),
      .source = pollyufc_table_find_column(table, "source"),
      .threads = pollyufc_table_find_column(table, "threads"),
      .dram_bytes = pollyufc_table_find_column(table, "dram_bytes"),
      .chosen = pollyufc_table_find_column(table, "chosen_khz"),
      .objective = pollyufc_table_find_column(table, "objective"),
      .max_slowdown = pollyufc_table_find_column(table, "max_slowdown_percent"),
      .khz_per_unit = 1,
  };
  for (unsigned i = 0; pollyufc_table_find_column(table, frequency_names[i]) < 0; i++)
    columns.khz_per_unit *= 1000;
  pollyufc_table_find_column(table, "edp"); /* It follows from the others. */
  return columns;
}

static bool format_check(const struct pollyufc_table *table, unsigned row, int column,
                         struct pollyufc_error *error) {
  double format;
  if (!pollyufc_table_number(table, row, column, &format, error))
    return false;
  char text[G_ASCII_DTOSTR_BUF_SIZE];
  struct pollyufc_error cause;
  return isnan(format) ||
         pollyufc_ini_check_format(g_ascii_dtostr(text, sizeof text, format), POLLYUFC_SWEEP_FORMAT,
                                   &cause) ||
         pollyufc_table_fail(table, row, error, "%s", cause.message);
}

static bool khz_is_plausible(double khz) { return khz >= 1e5 && khz <= 12.7e6; }

static bool point_read(const struct pollyufc_table *table, const struct columns *columns,
                       unsigned row, struct pollyufc_sweep_point *point,
                       struct pollyufc_error *error) {
  double frequency;
  if (!format_check(table, row, columns->format, error) ||
      !pollyufc_table_number(table, row, columns->frequency, &frequency, error) ||
      !pollyufc_table_number(table, row, columns->seconds, &point->seconds, error) ||
      !pollyufc_table_number(table, row, columns->joules, &point->joules, error))
    return false;
  if (!khz_is_plausible(frequency * columns->khz_per_unit))
    return pollyufc_table_fail(table, row, error,
                               "the frequency '%.60s' is not from 0.1 to 12.7 GHz; check the unit "
                               "in its column's name",
                               pollyufc_table_text(table, row, columns->frequency));
  point->uncore_khz = (uint32_t)lround(frequency * columns->khz_per_unit);
  if (!(point->seconds > 1e-12 && point->seconds < 1e12))
    return pollyufc_table_fail(table, row, error, "the time '%.60s' must be a positive number",
                               pollyufc_table_text(table, row, columns->seconds));
  return isnan(point->joules) || (point->joules > 1e-12 && point->joules < 1e18) ||
         pollyufc_table_fail(table, row, error,
                             "the energy '%.60s' must be a positive number, or empty",
                             pollyufc_table_text(table, row, columns->joules));
}

/* Reads what a row says of its whole sweep. */
static bool sweep_describe(const struct pollyufc_table *table, const struct columns *columns,
                           unsigned row, struct pollyufc_sweep *sweep,
                           struct pollyufc_error *error) {
  double threads, dram_bytes, chosen_khz;
  if (!pollyufc_table_number(table, row, columns->threads, &threads, error) ||
      !pollyufc_table_number(table, row, columns->dram_bytes, &dram_bytes, error) ||
      !pollyufc_table_number(table, row, columns->chosen, &chosen_khz, error))
    return false;
  if (threads < 0 || dram_bytes < 0 || (chosen_khz > 0 && !khz_is_plausible(chosen_khz)))
    return pollyufc_table_fail(table, row, error,
                               "threads and dram_bytes cannot be negative, and chosen_khz must be "
                               "from 100000 to 12700000");
  const char *source = pollyufc_table_text(table, row, columns->source);
  bool is_simulated = pollyufc_name_is(source, "simulated");
  if (threads >= 1)
    sweep->threads = threads;
  if (dram_bytes >= 1)
    sweep->dram_bytes = dram_bytes;
  if (chosen_khz > 0)
    sweep->chosen_khz = (uint32_t)chosen_khz;
  sweep->is_simulated |= is_simulated;
  return is_simulated || !source[0] || pollyufc_name_is(source, "measured") ||
         pollyufc_table_fail(table, row, error,
                             "unknown source '%.60s'; choose from measured, simulated", source);
}

static bool policy_read(const struct pollyufc_table *table, const struct columns *columns,
                        unsigned row, struct pollyufc_sweep *sweep, struct pollyufc_error *error) {
  double percent;
  if (!pollyufc_table_number(table, row, columns->max_slowdown, &percent, error))
    return false;
  char text[G_ASCII_DTOSTR_BUF_SIZE];
  const char *objective = pollyufc_table_text(table, row, columns->objective);
  struct pollyufc_error cause;
  sweep->has_policy |= *objective || !isnan(percent);
  return ((!*objective || pollyufc_policy_parse_objective(objective, &sweep->policy, &cause)) &&
          (isnan(percent) ||
           pollyufc_policy_parse_max_slowdown(g_ascii_dtostr(text, sizeof text, percent),
                                              &sweep->policy, &cause))) ||
         pollyufc_table_fail(table, row, error, "%s", cause.message);
}

static void sweep_free(void *sweep) {
  g_free(((struct pollyufc_sweep *)sweep)->program);
  g_free(sweep);
}

GPtrArray *pollyufc_sweeps_new(void) { return g_ptr_array_new_with_free_func(sweep_free); }

/* The place of a program's sweep, which is added if it is new. */
static unsigned sweep_find_or_add(GPtrArray *sweeps, const char *program) {
  for (unsigned i = 0; i < sweeps->len; i++)
    if (strcmp(((struct pollyufc_sweep *)sweeps->pdata[i])->program, program) == 0)
      return i;
  struct pollyufc_sweep *sweep = g_new0(struct pollyufc_sweep, 1);
  sweep->program = g_strdup(program);
  sweep->policy = pollyufc_policy_default();
  g_ptr_array_add(sweeps, sweep);
  return sweeps->len - 1;
}

/* Runs with other threads, or on another kind of device, make a sweep of their own. */
static unsigned row_find_sweep(const struct pollyufc_table *table, const struct columns *columns,
                               unsigned row, const char *program, GPtrArray *sweeps) {
  unsigned known = sweeps->len, place = sweep_find_or_add(sweeps, program);
  const struct pollyufc_sweep *sweep = sweeps->pdata[place];
  const char *source = pollyufc_table_text(table, row, columns->source);
  double threads;
  struct pollyufc_error reported_later;
  pollyufc_table_number(table, row, columns->threads, &threads, &reported_later);
  g_autoptr(GString) name = g_string_new(program);
  if (threads >= 1 && sweep->threads && threads != sweep->threads)
    g_string_append_printf(name, ", threads: %g", threads);
  if (place < known && *source && pollyufc_name_is(source, "simulated") != sweep->is_simulated)
    g_string_append(name, sweep->is_simulated ? ", measured" : ", simulated");
  return sweep_find_or_add(sweeps, name->str);
}

/* A row that names no program goes on with the one above, as merged cells are saved. */
static bool runs_read(struct pollyufc_table *table, const char *path, GPtrArray *sweeps,
                      struct run *runs, struct pollyufc_error *error) {
  struct columns columns = columns_find(table);
  g_autofree char *unknown = pollyufc_table_unknown_columns(table);
  if (unknown)
    pollyufc_complain("%s: passing over these columns: %s. A sweep has one each of uncore_khz, "
                      "seconds, joules, edp, program, source, threads, dram_bytes, chosen_khz, "
                      "objective, max_slowdown_percent and format",
                      path, unknown);
  if (columns.seconds == POLLYUFC_TABLE_NO_COLUMN)
    return pollyufc_fail(error, "%s: no column 'seconds'", path);
  g_autofree char *file_name = g_path_get_basename(path);
  const char *program = file_name;
  for (unsigned row = 0; row < pollyufc_table_row_count(table); row++) {
    const char *named = pollyufc_table_text(table, row, columns.program);
    program = named[0] ? named : program;
    runs[row] =
        (struct run){.sweep = row_find_sweep(table, &columns, row, program, sweeps), .row = row};
    if (sweeps->len > POLLYUFC_MAX_SWEEPS)
      return pollyufc_table_fail(table, row, error, "more than the limit of %d programs",
                                 POLLYUFC_MAX_SWEEPS);
    if (!point_read(table, &columns, row, &runs[row].point, error) ||
        !sweep_describe(table, &columns, row, sweeps->pdata[runs[row].sweep], error) ||
        !policy_read(table, &columns, row, sweeps->pdata[runs[row].sweep], error))
      return false;
  }
  return sweeps->len > 0 || pollyufc_fail(error, "%s: no points below the header", path);
}

static int run_compare(const void *left, const void *right) {
  const struct run *a = left, *b = right;
  return a->sweep != b->sweep ? (int)a->sweep - (int)b->sweep
                              : (int)a->point.uncore_khz - (int)b->point.uncore_khz;
}

struct pollyufc_sweep_point pollyufc_sweep_points_merge(const struct pollyufc_sweep_point *points,
                                                        size_t count) {
  g_autofree double *seconds = g_new(double, count);
  g_autofree double *joules = g_new(double, count);
  size_t joules_count = 0;
  for (size_t i = 0; i < count; i++) {
    seconds[i] = points[i].seconds;
    if (!isnan(points[i].joules))
      joules[joules_count++] = points[i].joules;
  }
  return (struct pollyufc_sweep_point){points->uncore_khz, pollyufc_median(seconds, count),
                                       joules_count ? pollyufc_median(joules, joules_count) : NAN};
}

static bool sweeps_fill(const struct pollyufc_table *table, GPtrArray *sweeps, struct run *runs,
                        struct pollyufc_error *error) {
  size_t count = pollyufc_table_row_count(table);
  qsort(runs, count, sizeof *runs, run_compare);
  g_autofree struct pollyufc_sweep_point *points = g_new(struct pollyufc_sweep_point, count);
  for (size_t first = 0, end = 0; first < count; first = end) {
    for (; end < count && run_compare(&runs[first], &runs[end]) == 0; end++)
      points[end] = runs[end].point;
    struct pollyufc_sweep *sweep = sweeps->pdata[runs[first].sweep];
    if (sweep->count == POLLYUFC_MAX_SWEEP_POINTS)
      return pollyufc_table_fail(table, runs[first].row, error,
                                 "more than the limit of %d frequencies for one program",
                                 POLLYUFC_MAX_SWEEP_POINTS);
    sweep->points[sweep->count++] = pollyufc_sweep_points_merge(&points[first], end - first);
  }
  return true;
}

GPtrArray *pollyufc_sweeps_read(const char *path, struct pollyufc_error *error) {
  struct pollyufc_table *table = pollyufc_table_read(path, frequency_names, error);
  if (!table)
    return NULL;
  g_autoptr(GPtrArray) sweeps = pollyufc_sweeps_new();
  g_autofree struct run *runs = g_new(struct run, pollyufc_table_row_count(table) + 1);
  bool is_read =
      runs_read(table, path, sweeps, runs, error) && sweeps_fill(table, sweeps, runs, error);
  pollyufc_table_free(table);
  return is_read ? g_steal_pointer(&sweeps) : NULL;
}

char *pollyufc_sweep_format(const struct pollyufc_sweep *sweep) {
  GString *csv = g_string_new(
      "format,program,uncore_khz,seconds,joules,edp,source,threads,dram_bytes,chosen_khz,"
      "objective,max_slowdown_percent\n");
  for (unsigned i = 0; i < sweep->count; i++) {
    const struct pollyufc_sweep_point *point = &sweep->points[i];
    pollyufc_table_add_number(csv, POLLYUFC_SWEEP_FORMAT);
    pollyufc_table_add_text(csv, sweep->program);
    pollyufc_table_add_number(csv, point->uncore_khz);
    pollyufc_table_add_number(csv, point->seconds);
    pollyufc_table_add_number(csv, point->joules);
    pollyufc_table_add_number(csv, point->joules * point->seconds);
    pollyufc_table_add_text(csv, sweep->is_simulated ? "simulated" : "measured");
    pollyufc_table_add_number(csv, sweep->threads ? sweep->threads : NAN);
    pollyufc_table_add_number(csv, sweep->dram_bytes ? sweep->dram_bytes : NAN);
    pollyufc_table_add_number(csv, sweep->chosen_khz ? (double)sweep->chosen_khz : NAN);
    pollyufc_table_add_text(
        csv, sweep->has_policy ? pollyufc_objective_name(sweep->policy.objective) : "");
    pollyufc_table_add_number(csv, sweep->has_policy ? sweep->policy.max_slowdown_percent : NAN);
    pollyufc_table_end_row(csv);
  }
  return g_string_free(csv, false);
}

static struct pollyufc_prediction point_as_prediction(const struct pollyufc_sweep_point *point) {
  return (struct pollyufc_prediction){.seconds = point->seconds, .joules = point->joules};
}

const struct pollyufc_sweep_point *pollyufc_sweep_find_best(const struct pollyufc_sweep *sweep,
                                                            const struct pollyufc_policy *policy) {
  const struct pollyufc_sweep_point *top = &sweep->points[sweep->count - 1], *best = top;
  if (isnan(top->joules) && policy->objective != POLLYUFC_OBJECTIVE_PERFORMANCE)
    return NULL;
  for (const struct pollyufc_sweep_point *point = sweep->points; point < top; point++) {
    struct pollyufc_prediction candidate = point_as_prediction(point);
    struct pollyufc_prediction leader = point_as_prediction(best);
    if (pollyufc_policy_prefers(policy, top->seconds, &candidate, &leader))
      best = point;
  }
  return best;
}
