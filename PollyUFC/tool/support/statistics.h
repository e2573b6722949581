/* Estimates from samples, with 95% confidence intervals by Student's t. */
#ifndef POLLYUFC_TOOL_SUPPORT_STATISTICS_H
#define POLLYUFC_TOOL_SUPPORT_STATISTICS_H

#include <stddef.h>

/* The bounds are NAN for a single sample. All is NAN for none, or if a sample is NAN. */
struct pollyufc_statistic {
  double value;
  double low;
  double high;
};

double pollyufc_median(const double *samples, size_t count);
struct pollyufc_statistic pollyufc_mean(const double *samples, size_t count);

/* The two below take positive samples. */
struct pollyufc_statistic pollyufc_geometric_mean(const double *samples, size_t count);

/* The geometric mean of above[i] / below[i], for runs that were made in pairs. */
struct pollyufc_statistic pollyufc_paired_ratio(const double *above, const double *below,
                                                size_t count);

#endif
