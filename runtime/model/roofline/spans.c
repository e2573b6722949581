/* Merges the phases that are too short for a cap of their own. */
#include "model/roofline/plan.h"

#include <math.h>
#include <string.h>

/* A span is entered from another one. So where it has more visits than both its neighbours, it is
 * the whole body of a loop, and its visits follow each other with no change between them. */
static double span_seconds_per_stay(const struct pollyufc_span *spans, unsigned count, unsigned i) {
  double entries = fmax(i > 0 ? spans[i - 1].visits : 0, i + 1 < count ? spans[i + 1].visits : 0);
  return spans[i].seconds / fmax(fmin(spans[i].visits, entries), 1);
}

static unsigned span_find_shortest(const struct pollyufc_span *spans, unsigned count) {
  unsigned shortest = 0;
  for (unsigned i = 1; i < count; i++)
    if (span_seconds_per_stay(spans, count, i) < span_seconds_per_stay(spans, count, shortest))
      shortest = i;
  return shortest;
}

/* A span joins the neighbour that it alternates with; failing that the shorter one, so that long
 * phases keep the cap that suits them. */
static bool span_joins_previous(const struct pollyufc_span *spans, unsigned count, unsigned i) {
  if (i == 0 || i + 1 == count)
    return i > 0;
  double previous_changes = fmin(spans[i - 1].visits, spans[i].visits);
  double next_changes = fmin(spans[i + 1].visits, spans[i].visits);
  if (previous_changes != next_changes)
    return previous_changes > next_changes;
  return spans[i - 1].seconds <= spans[i + 1].seconds;
}

unsigned pollyufc_spans_merge(const struct pollyufc_machine *machine, struct pollyufc_span *spans,
                              unsigned count) {
  for (; count > 1; count--) {
    unsigned i = span_find_shortest(spans, count);
    if (pollyufc_change_pays(machine, span_seconds_per_stay(spans, count, i)))
      break;
    i -= span_joins_previous(spans, count, i);
    spans[i].phase_count += spans[i + 1].phase_count;
    spans[i].seconds += spans[i + 1].seconds;
    spans[i].visits = fmax(spans[i].visits, spans[i + 1].visits);
    memmove(&spans[i + 1], &spans[i + 2], (count - i - 2) * sizeof *spans);
  }
  return count;
}
