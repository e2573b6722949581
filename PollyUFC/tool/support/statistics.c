#include "tool/support/statistics.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>

/* A mean, the variance of that mean, and the degrees of freedom of the variance. */
struct moments {
  double mean;
  double variance;
  double freedom;
};

/* The 97.5% quantile of Student's t: exact up to 4 degrees of freedom, rounded down to whole ones,
 * and by the Cornish-Fisher series (Abramowitz and Stegun, 26.7.5) from there on. */
static double student_quantile(double freedom) {
  static const double exact[] = {12.7062, 4.3027, 3.1824, 2.7764};
  if (!(freedom >= 1))
    return NAN;
  if (freedom < 5)
    return exact[(int)freedom - 1];
  double x = 1 / freedom;
  return 1.959964 + x * (2.372271 + x * (2.822499 + x * (2.555850 + x * 1.589534)));
}

static struct moments moments_of(const double *samples, size_t count) {
  double sum = 0;
  for (size_t i = 0; i < count; i++)
    sum += samples[i];
  double mean = count ? sum / count : NAN;
  double squares = 0;
  for (size_t i = 0; i < count; i++)
    squares += (samples[i] - mean) * (samples[i] - mean);
  return (struct moments){mean, count > 1 ? squares / (count - 1) / count : NAN, count - 1.0};
}

/* `below` may be NULL, for ones. */
static struct moments moments_of_logs(const double *above, const double *below, size_t count) {
  g_autofree double *logs = g_new(double, count);
  for (size_t i = 0; i < count; i++) {
    double ratio = above[i] / (below ? below[i] : 1);
    logs[i] = ratio > 0 && isfinite(ratio) ? log(ratio) : NAN;
  }
  return moments_of(logs, count);
}

static struct pollyufc_statistic estimate_of(struct moments moments) {
  double margin = student_quantile(moments.freedom) * sqrt(moments.variance);
  return (struct pollyufc_statistic){moments.mean, moments.mean - margin, moments.mean + margin};
}

static struct pollyufc_statistic estimate_of_logs(struct moments moments) {
  struct pollyufc_statistic logs = estimate_of(moments);
  return (struct pollyufc_statistic){exp(logs.value), exp(logs.low), exp(logs.high)};
}

static int double_compare(const void *left, const void *right) {
  double a = *(const double *)left;
  double b = *(const double *)right;
  return (a > b) - (a < b);
}

double pollyufc_median(const double *samples, size_t count) {
  if (isnan(moments_of(samples, count).mean))
    return NAN;
  g_autofree double *sorted = g_memdup2(samples, count * sizeof *samples);
  qsort(sorted, count, sizeof *sorted, double_compare);
  return (sorted[(count - 1) / 2] + sorted[count / 2]) / 2;
}

struct pollyufc_statistic pollyufc_mean(const double *samples, size_t count) {
  return estimate_of(moments_of(samples, count));
}

struct pollyufc_statistic pollyufc_geometric_mean(const double *samples, size_t count) {
  return estimate_of_logs(moments_of_logs(samples, NULL, count));
}

struct pollyufc_statistic pollyufc_paired_ratio(const double *above, const double *below,
                                                size_t count) {
  return estimate_of_logs(moments_of_logs(above, below, count));
}
