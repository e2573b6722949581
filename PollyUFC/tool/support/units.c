#include "tool/support/units.h"

#include <math.h>
#include <stdio.h>

struct pollyufc_label pollyufc_quantity(double value, const char *unit) {
  static const char *const prefixes[] = {"n", "u", "m", "", "k", "M", "G", "T", "P", "E"};
  enum { PLAIN = 3, LAST = sizeof prefixes / sizeof *prefixes - 1 };
  struct pollyufc_label label = {"unavailable"};
  if (!isfinite(value))
    return label;
  int prefix = PLAIN;
  for (; fabs(value) >= 999.5 && prefix < LAST; prefix++)
    value /= 1000;
  for (; value != 0 && fabs(value) < 0.9995 && prefix > 0; prefix--)
    value *= 1000;
  snprintf(label.text, sizeof label.text, "%.3g %s%s", value, prefixes[prefix], unit);
  return label;
}

struct pollyufc_label pollyufc_frequency(double khz) {
  struct pollyufc_label label;
  snprintf(label.text, sizeof label.text, "%.1f GHz", khz * 1e-6);
  return label;
}

struct pollyufc_label pollyufc_cap(double khz, double top_khz) {
  return khz == top_khz ? (struct pollyufc_label){"none"} : pollyufc_frequency(khz);
}
