#include "tool/calibrate/findings.h"

#include "tool/support/cli.h"
#include "tool/support/terminal.h"
#include "tool/support/units.h"

#include <math.h>

/* The fitted model's choice among a sweep's frequencies, and what the sweep says of it. */
struct choice {
  uint32_t cap_khz;
  double edp_over_best; /* The measured EDP there, over the lowest that was measured. */
};

static struct choice choice_make(const struct pollyufc_findings *findings, unsigned program) {
  const struct pollyufc_sweep *sweep = findings->sweeps->pdata[program];
  struct pollyufc_sweep replay =
      pollyufc_fit_replay(&findings->machine, &findings->programs[program].work, sweep);
  const struct pollyufc_sweep_point *chosen =
      &sweep->points[pollyufc_sweep_find_best(&replay, &findings->policy) - replay.points];
  double least = NAN;
  for (unsigned i = 0; i < sweep->count; i++)
    least = fmin(least, sweep->points[i].joules * sweep->points[i].seconds);
  return (struct choice){chosen->uncore_khz, chosen->joules * chosen->seconds / least};
}

static json_t *bandwidth_to_json(const struct pollyufc_curve *curve, uint32_t khz) {
  return pollyufc_json_figure(1 / pollyufc_curve_seconds_per_byte(curve, khz));
}

static json_t *levels_to_json(const struct pollyufc_machine *machine) {
  json_t *levels = json_array();
  uint32_t khz = machine->uncore_max_khz;
  for (unsigned level = 0; level <= POLLYUFC_DRAM; level++) {
    const struct pollyufc_level_speed *speed = &machine->speeds[level];
    if (pollyufc_machine_has_level(machine, level))
      json_array_append_new(
          levels,
          json_pack("{ss so so so so}", "name", pollyufc_level_name(level), "bytes",
                    level == POLLYUFC_DRAM
                        ? json_null()
                        : json_integer((json_int_t)machine->hierarchy.levels[level].bytes),
                    "core_bytes_per_second", bandwidth_to_json(&speed->core_bytes_per_second, khz),
                    "socket_bytes_per_second",
                    bandwidth_to_json(&speed->socket_bytes_per_second, khz), "latency_seconds",
                    pollyufc_json_figure(speed->latency_seconds.count
                                             ? pollyufc_curve_seconds(&speed->latency_seconds, khz)
                                             : NAN)));
  }
  return levels;
}

static json_t *fits_to_json(const struct pollyufc_findings *findings) {
  const GPtrArray *sweeps = findings->sweeps;
  const struct pollyufc_program_fit *programs = findings->programs;
  json_t *fits = json_array();
  for (unsigned i = 0; i < sweeps->len; i++) {
    const struct pollyufc_sweep *sweep = sweeps->pdata[i];
    struct choice choice = choice_make(findings, i);
    json_array_append_new(
        fits, json_pack("{so si sf so so si so}", "program", pollyufc_json_text(sweep->program),
                        "points", sweep->count, "transfer_share", programs[i].transfer_share,
                        "time_error", pollyufc_json_figure(programs[i].time_error), "energy_error",
                        pollyufc_json_figure(programs[i].energy_error), "cap_khz", choice.cap_khz,
                        "edp_over_best", pollyufc_json_figure(choice.edp_over_best)));
  }
  return fits;
}

json_t *pollyufc_findings_to_json(const struct pollyufc_findings *findings) {
  const struct pollyufc_machine *machine = &findings->machine;
  const char *path = findings->path;
  json_t *constants = json_object();
  for (unsigned basis = POLLYUFC_BASIS_ASSUMED; basis <= POLLYUFC_BASIS_MEASURED; basis++)
    json_object_set_new(constants, pollyufc_basis_name(basis),
                        json_integer(pollyufc_machine_count_basis(machine, basis)));
  return json_pack(
      "{si ss so so sb sb si sf sf sf sf so so so}", "format", 1, "kind", "calibration", "profile",
      pollyufc_json_text(path), "name", pollyufc_json_text(machine->name), "noisy", machine->noisy,
      "simulated", machine->simulated, "cores", machine->cores, "clock_hz", machine->clock_hz,
      "core_flops_per_second", machine->core_flops_per_second, "socket_flops_per_second",
      machine->socket_flops_per_second, "overlap", machine->overlap, "levels",
      levels_to_json(machine), "constants", constants, "fits", fits_to_json(findings));
}

static void percent_print(double share) {
  if (isfinite(share))
    printf(" %13.1f%%", 100 * share);
  else
    printf(" %14s", "unavailable");
}

static void fits_print(const struct pollyufc_findings *findings) {
  const GPtrArray *sweeps = findings->sweeps;
  const struct pollyufc_program_fit *programs = findings->programs;
  printf("%-20s %6s %14s %14s %14s %8s %14s\n", "program", "points", "transfer", "time error",
         "energy error", "cap", "EDP over best");
  for (unsigned i = 0; i < sweeps->len; i++) {
    const struct pollyufc_sweep *sweep = sweeps->pdata[i];
    struct choice choice = choice_make(findings, i);
    g_autofree char *program = pollyufc_printable(sweep->program);
    printf("%-20s %6u", program, sweep->count);
    percent_print(programs[i].transfer_share);
    percent_print(programs[i].time_error);
    percent_print(programs[i].energy_error);
    printf(" %8s", pollyufc_frequency(choice.cap_khz).text);
    percent_print(choice.edp_over_best - 1);
    putchar('\n');
  }
  puts("Errors are those of a fit, at the median point; they are not those of a prediction.");
}

void pollyufc_findings_print(const struct pollyufc_findings *findings) {
  const struct pollyufc_machine *machine = &findings->machine;
  g_autofree char *path = pollyufc_printable(findings->path);
  if (findings->sweeps->len)
    fits_print(findings);
  printf("Wrote %s%s:", path, machine->simulated ? " (simulated)" : "");
  for (unsigned basis = POLLYUFC_BASIS_MEASURED; basis >= POLLYUFC_BASIS_ASSUMED; basis--)
    printf(" %u %s%s", pollyufc_machine_count_basis(machine, basis), pollyufc_basis_name(basis),
           basis == POLLYUFC_BASIS_ASSUMED ? " constants.\n" : ",");
  struct pollyufc_host host = pollyufc_host_get();
  g_autofree char *own = g_build_filename(host.user_folder, "machine.ini", NULL);
  if (machine->uncalibrated)
    puts("Nothing is capped by it, as this CPU's curves are neither built in nor measured.");
  if (g_getenv("SUDO_USER") && !g_str_has_prefix(path, host.site_folder))
    printf("Copy it to %s/machine.ini, where programs find it with and without sudo.\n",
           host.site_folder);
  else if (g_strcmp0(own, path) != 0 && !g_str_has_prefix(path, host.site_folder))
    printf("To use it, set POLLYUFC_MACHINE to it, or copy it to %s (for all users: "
           "%s/machine.ini).\n",
           own, host.site_folder);
}
