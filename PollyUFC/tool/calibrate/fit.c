/* Least squares on the logarithms of time and power, through the one model. */
#include "tool/calibrate/fit.h"

#include "tool/calibrate/shapes.h"
#include "tool/support/statistics.h"
#include "tool/support/units.h"

#include <cminpack.h>
#include <math.h>

enum { MIN_POINTS = 3, MAX_FITTED_POINTS = 1024, PROGRAM_UNKNOWNS = 2 };

/* A fit is refused when it is further off than this at a program's median or worst point. */
static const double median_error_limit = 0.05, worst_error_limit = 0.25;

/* Time may rise and power may fall by this factor between two frequencies, as noise. */
static const double noise_factor = 1.15;

/* A program tells something of DRAM when transfer has this share of its time at some frequency. */
static const double telling_share = 1.0 / 3;

/* How firmly a program's transfer is held to its counted traffic. Without that, a bandwidth that
 * saturates looks much like time spent computing. */
static const double traffic_weight = 0.1;

struct problem {
  const GPtrArray *sweeps;
  struct pollyufc_shapes shapes;
  double *unknowns;
  struct pollyufc_machine machine; /* As the unknowns last tried make it. */
};

static double point_watts(const struct pollyufc_sweep_point *point) {
  return point->joules / point->seconds;
}

bool pollyufc_fit_check_sweep(const struct pollyufc_sweep *sweep, struct pollyufc_error *error) {
  if (sweep->count < MIN_POINTS)
    return pollyufc_fail(error,
                         "too few points: '%.100s' has %u of the %d frequencies that a fit needs",
                         sweep->program, sweep->count, MIN_POINTS);
  const struct pollyufc_sweep_point *low = sweep->points, *high = low + sweep->count - 1;
  bool is_slower = high->seconds > low->seconds * noise_factor;
  if (is_slower || point_watts(high) * noise_factor < point_watts(low))
    return pollyufc_fail(error, "no physical curve fits '%.100s': it %s at %s than at %s",
                         sweep->program, is_slower ? "takes longer" : "draws less power",
                         pollyufc_frequency(high->uncore_khz).text,
                         pollyufc_frequency(low->uncore_khz).text);
  return true;
}

static double sweep_threads(const struct pollyufc_machine *machine,
                            const struct pollyufc_sweep *sweep) {
  return fmin(sweep->threads ? sweep->threads : machine->cores, machine->cores);
}

/* A program's unknowns are the logarithms of its compute and transfer times at the top. */
static struct pollyufc_work program_work(const struct pollyufc_machine *machine,
                                         const struct pollyufc_sweep *sweep,
                                         const double *unknowns) {
  double threads = sweep_threads(machine, sweep);
  double bytes = exp(CLAMP(unknowns[1], -60, 60)) *
                 pollyufc_roof_bytes_per_second(machine, threads, machine->uncore_max_khz);
  struct pollyufc_work work = pollyufc_work_from_counts(machine, 0, bytes, threads);
  work.core_cycles = exp(CLAMP(unknowns[0], -60, 60)) * machine->clock_hz * threads;
  return work;
}

static double program_transfer_share(const double *unknowns) {
  return 1 / (1 + exp(unknowns[0] - unknowns[1]));
}

static double program_traffic_residual(const struct pollyufc_machine *machine,
                                       const struct pollyufc_sweep *sweep, const double *unknowns) {
  if (!sweep->dram_bytes)
    return 0;
  struct pollyufc_work work = program_work(machine, sweep, unknowns);
  return traffic_weight * sqrt(sweep->count) *
         log(pollyufc_classify(machine, &work, 1).dram_bytes / sweep->dram_bytes);
}

struct pollyufc_sweep pollyufc_fit_replay(const struct pollyufc_machine *machine,
                                          const struct pollyufc_work *work,
                                          const struct pollyufc_sweep *sweep) {
  struct pollyufc_sweep replay = *sweep;
  for (struct pollyufc_sweep_point *point = replay.points; point < replay.points + replay.count;
       point++) {
    struct pollyufc_prediction prediction = pollyufc_predict(machine, work, 1, point->uncore_khz);
    point->seconds = prediction.seconds;
    point->joules = prediction.joules;
  }
  return replay;
}

/* Two residuals for each point, of time and of power; the second is 0 without energy. */
static void program_residuals(const struct pollyufc_machine *machine,
                              const struct pollyufc_sweep *sweep, const double *unknowns,
                              double *residuals) {
  struct pollyufc_work work = program_work(machine, sweep, unknowns);
  struct pollyufc_sweep replay = pollyufc_fit_replay(machine, &work, sweep);
  for (unsigned i = 0; i < sweep->count; i++) {
    double power = log(point_watts(&replay.points[i]) / point_watts(&sweep->points[i]));
    *residuals++ = log(replay.points[i].seconds / sweep->points[i].seconds);
    *residuals++ = isfinite(power) ? power : 0;
  }
}

/* Tries splits on the curves as they are. Least squares would not cross the ridge between a
 * compute-bound and a bandwidth-bound guess by itself. */
static void program_guess(const struct pollyufc_machine *machine,
                          const struct pollyufc_sweep *sweep, double *unknowns) {
  double best_spread = INFINITY, residuals[2 * POLLYUFC_MAX_SWEEP_POINTS];
  for (int step = -24; step <= 8; step++) {
    double trial[PROGRAM_UNKNOWNS] = {0, step / 4.0}, mean = 0, spread = 0;
    program_residuals(machine, sweep, trial, residuals);
    for (unsigned i = 0; i < sweep->count; i++)
      mean += residuals[2 * i] / sweep->count;
    for (unsigned i = 0; i < sweep->count; i++)
      spread += pow(residuals[2 * i] - mean, 2);
    trial[0] -= mean;
    trial[1] -= mean;
    spread += pow(program_traffic_residual(machine, sweep, trial), 2);
    if (spread < best_spread) {
      best_spread = spread;
      unknowns[0] = trial[0];
      unknowns[1] = trial[1];
    }
  }
}

/* Frees the curves on which a program bears. */
static void shapes_free_for(struct pollyufc_shapes *shapes, const struct pollyufc_sweep *sweep,
                            const double *unknowns) {
  const struct pollyufc_machine *machine = &shapes->start;
  struct pollyufc_work work = program_work(machine, sweep, unknowns);
  struct pollyufc_prediction slowest =
      pollyufc_predict(machine, &work, 1, sweep->points[0].uncore_khz);
  double transfer = slowest.level_seconds[POLLYUFC_DRAM];
  bool tells_of_dram = transfer > telling_share * (transfer + slowest.core_seconds);
  bool has_energy = false;
  for (unsigned i = 0; i < sweep->count; i++) {
    uint32_t khz = sweep->points[i].uncore_khz;
    double threads = sweep_threads(machine, sweep);
    bool saturates = pollyufc_roof_bytes_per_second(machine, threads, khz) <
                     0.999 * threads * pollyufc_roof_bytes_per_second(machine, 1, khz);
    shapes->is_free[saturates ? POLLYUFC_SHAPE_SOCKET_BANDWIDTH : POLLYUFC_SHAPE_CORE_BANDWIDTH] |=
        tells_of_dram;
    has_energy |= !isnan(sweep->points[i].joules);
  }
  shapes->is_free[POLLYUFC_SHAPE_IDLE_POWER] |= has_energy;
  shapes->is_free[POLLYUFC_SHAPE_BUSY_POWER] |= has_energy && tells_of_dram;
}

/* The unknowns are the programs' and then the curves'. Each has a residual that restrains it, and
 * those of the points follow. */
static void problem_residuals(struct problem *problem, int unknown_count, double *residuals) {
  const double *unknowns = problem->unknowns;
  unsigned curves_start = PROGRAM_UNKNOWNS * problem->sweeps->len;
  pollyufc_shapes_apply(&problem->shapes, unknowns + curves_start, &problem->machine);
  pollyufc_shapes_restrain(&problem->shapes, unknowns + curves_start, residuals + curves_start);
  double *of_points = residuals + unknown_count;
  for (unsigned i = 0; i < problem->sweeps->len; i++) {
    const struct pollyufc_sweep *sweep = problem->sweeps->pdata[i];
    const double *own = unknowns + PROGRAM_UNKNOWNS * i;
    residuals[PROGRAM_UNKNOWNS * i] = 1e-4 * (own[0] - own[1]);
    residuals[PROGRAM_UNKNOWNS * i + 1] = program_traffic_residual(&problem->machine, sweep, own);
    program_residuals(&problem->machine, sweep, own, of_points);
    of_points += 2 * sweep->count;
  }
}

/* MINPACK's differences take steps relative to each unknown, which vanish near zero. So it works on
 * the unknowns plus this. */
static const double solver_origin = 100;

static int solver_residuals(void *problem, int residual_count, int count, const double *shifted,
                            double *residuals, int flag) {
  (void)residual_count;
  (void)flag;
  double *unknowns = ((struct problem *)problem)->unknowns;
  for (int i = 0; i < count; i++)
    unknowns[i] = shifted[i] - solver_origin;
  problem_residuals(problem, count, residuals);
  return 0;
}

static void problem_solve(struct problem *problem, int point_count, int n) {
  enum { MAX_ITERATIONS = 60, GIVEN_SCALES = 2 };
  int m = n + 2 * point_count, evaluations;
  g_autofree double *residuals = g_new(double, 2 * m);
  g_autofree double *jacobian = g_new(double, m *n);
  g_autofree double *shifted = g_new(double, 6 * n);
  g_autofree int *pivots = g_new(int, n);
  double *scales = shifted + n, *work = scales + n;
  for (int i = 0; i < n; i++) {
    shifted[i] = problem->unknowns[i] + solver_origin;
    scales[i] = 1;
  }
  lmdif(solver_residuals, problem, m, n, shifted, residuals, 1e-6, 1e-10, 0,
        MAX_ITERATIONS * (n + 1), 0, scales, GIVEN_SCALES, 0.1 / solver_origin, 0, &evaluations,
        jacobian, m, pivots, work, work + n, work + 2 * n, work + 3 * n, residuals + m);
  solver_residuals(problem, m, n, shifted, residuals, 0);
}

/* The relative error of one figure at the median point. Fails if the fit is too far off. */
static bool errors_judge(const struct pollyufc_sweep *sweep, const struct pollyufc_sweep *replay,
                         bool of_energy, double *median, struct pollyufc_error *error) {
  double errors[POLLYUFC_MAX_SWEEP_POINTS], worst = 0;
  unsigned count = 0;
  uint32_t worst_khz = 0;
  for (unsigned i = 0; i < sweep->count; i++) {
    const struct pollyufc_sweep_point *given = &sweep->points[i], *fitted = &replay->points[i];
    if (of_energy && isnan(given->joules))
      continue;
    errors[count] =
        fabs((of_energy ? fitted->joules / given->joules : fitted->seconds / given->seconds) - 1);
    if (!(errors[count++] <= worst)) {
      worst = errors[count - 1];
      worst_khz = given->uncore_khz;
    }
  }
  *median = count ? pollyufc_median(errors, count) : NAN;
  if (count == 0 || (*median <= median_error_limit && worst <= worst_error_limit))
    return true;
  return pollyufc_fail(error,
                       "no physical curve fits '%.100s': the closest misses its %s by %.0f%% at "
                       "the median point and by %.0f%% at %s; repeat the sweep on a quiet machine",
                       sweep->program, of_energy ? "energy" : "time", 100 * *median, 100 * worst,
                       pollyufc_frequency(worst_khz).text);
}

static bool program_judge(const struct pollyufc_machine *machine,
                          const struct pollyufc_sweep *sweep, const double *unknowns,
                          struct pollyufc_program_fit *fit, struct pollyufc_error *error) {
  fit->work = program_work(machine, sweep, unknowns);
  fit->transfer_share = program_transfer_share(unknowns);
  struct pollyufc_sweep replay = pollyufc_fit_replay(machine, &fit->work, sweep);
  return errors_judge(sweep, &replay, false, &fit->time_error, error) &&
         errors_judge(sweep, &replay, true, &fit->energy_error, error);
}

/* The number of points, or 0 if the sweeps are not fit for a fit. */
static int sweeps_check(const GPtrArray *sweeps, struct pollyufc_error *error) {
  unsigned count = 0;
  for (unsigned i = 0; i < sweeps->len; i++) {
    if (!pollyufc_fit_check_sweep(sweeps->pdata[i], error))
      return 0;
    count += ((const struct pollyufc_sweep *)sweeps->pdata[i])->count;
  }
  if (count <= MAX_FITTED_POINTS && sweeps->len <= POLLYUFC_MAX_SWEEPS)
    return (int)count;
  return pollyufc_fail(error, "more than the limit of %d programs or %d points in one fit",
                       POLLYUFC_MAX_SWEEPS, MAX_FITTED_POINTS);
}

bool pollyufc_fit(struct pollyufc_machine *machine, const GPtrArray *sweeps,
                  struct pollyufc_program_fit *programs, struct pollyufc_error *error) {
  int point_count = sweeps_check(sweeps, error);
  if (point_count == 0)
    return false;
  g_autofree struct problem *problem = g_new(struct problem, 1);
  problem->sweeps = sweeps;
  pollyufc_shapes_init(&problem->shapes, machine, sweeps);
  problem->machine = problem->shapes.start;
  unsigned count = PROGRAM_UNKNOWNS * sweeps->len + pollyufc_shapes_unknown_count(&problem->shapes);
  g_autofree double *unknowns = g_new0(double, count);
  problem->unknowns = unknowns;
  bool is_simulated = false;
  for (unsigned i = 0; i < sweeps->len; i++) {
    const struct pollyufc_sweep *sweep = sweeps->pdata[i];
    double *own = unknowns + PROGRAM_UNKNOWNS * i;
    program_guess(&problem->machine, sweep, own);
    shapes_free_for(&problem->shapes, sweep, own);
    is_simulated |= sweep->is_simulated;
  }
  problem_solve(problem, point_count, (int)count);
  for (unsigned i = 0; i < sweeps->len; i++)
    if (!program_judge(&problem->machine, sweeps->pdata[i], unknowns + PROGRAM_UNKNOWNS * i,
                       &programs[i], error))
      return false;
  *machine = problem->machine;
  machine->simulated |= is_simulated;
  pollyufc_shapes_mark(&problem->shapes,
                       is_simulated ? "fitted to simulated sweeps" : "fitted to sweeps", machine);
  return true;
}
