#include "tool/bench/cachegrind.h"

#include "tool/support/cli.h"

#include <string.h>

const char *const pollyufc_cachegrind_options[] = {"--quiet",
                                                   "--tool=cachegrind",
                                                   "--cache-sim=yes",
                                                   "--branch-sim=yes",
                                                   "--cachegrind-out-file=cachegrind.out",
                                                   NULL};

static const struct {
  enum pollyufc_count count;
  const char *events[4];
} sums[] = {
    {POLLYUFC_COUNT_INSTRUCTIONS, {"Ir"}},
    {POLLYUFC_COUNT_CACHE_REFERENCES, {"I1mr", "D1mr", "D1mw"}},
    {POLLYUFC_COUNT_CACHE_MISSES, {"ILmr", "DLmr", "DLmw"}},
    {POLLYUFC_COUNT_BRANCHES, {"Bc", "Bi"}},
    {POLLYUFC_COUNT_BRANCH_MISSES, {"Bcm", "Bim"}},
};

/* The words of the line that starts with `label`, or NULL. The caller frees the result. */
static GStrv line_words(const char *text, const char *label) {
  const char *start = strstr(text, label);
  if (!start)
    return NULL;
  start += strlen(label);
  g_autofree char *line = g_strndup(start, strcspn(start, "\n"));
  return g_regex_split_simple(" +", g_strstrip(line), G_REGEX_RAW, 0);
}

static double events_sum(const char *const *wanted, char **events, char **totals) {
  double sum = 0;
  for (; *events && *totals; events++, totals++)
    if (g_strv_contains(wanted, *events))
      sum += g_ascii_strtod(*totals, NULL);
  return sum;
}

bool pollyufc_cachegrind_collect(const char *folder, struct pollyufc_counts *counts,
                                 struct pollyufc_error *error) {
  g_autofree char *path = g_build_filename(folder, "cachegrind.out", NULL);
  g_autofree char *text = NULL;
  GError *cause = NULL;
  if (!g_file_get_contents(path, &text, NULL, &cause))
    return pollyufc_fail_with(error, cause);
  remove(path);
  g_auto(GStrv) events = line_words(text, "\nevents:");
  g_auto(GStrv) totals = line_words(text, "\nsummary:");
  if (!events || !totals)
    return pollyufc_fail(error, "valgrind wrote no totals");
  for (size_t i = 0; i < G_N_ELEMENTS(sums); i++)
    counts->values[sums[i].count] = events_sum(sums[i].events, events, totals);
  return true;
}
