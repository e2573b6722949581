#include "client/aggregate.h"

#include <math.h>
#include <string.h>

static void aggregate_vote(struct pollyufc_aggregate *aggregate, double seconds) {
  const struct pollyufc_observation *last = &aggregate->last;
  bool agrees =
      last->request_khz == aggregate->request_khz && last->applied_khz == aggregate->applied_khz;
  aggregate->lead_seconds += agrees ? seconds : -seconds;
  if (!agrees && aggregate->lead_seconds > 0)
    return;
  aggregate->lead_seconds = fabs(aggregate->lead_seconds);
  aggregate->request_khz = last->request_khz;
  aggregate->applied_khz = last->applied_khz;
  aggregate->reason = last->reason;
}

static void aggregate_count_last(struct pollyufc_aggregates *aggregates,
                                 struct pollyufc_aggregate *aggregate, uint32_t count) {
  aggregate->is_merged = aggregate->is_waiting || count > 1 || aggregate->last.is_scattered;
  if (!aggregate->is_waiting) {
    aggregate->is_waiting = true;
    aggregate->count = 0;
    aggregate->lead_seconds = 0;
    aggregate->start_ns = aggregate->last.start_ns;
    aggregate->total = (struct pollyufc_amounts){0};
    aggregate->is_estimated = aggregate->sizes_vary = false;
    aggregate->next = aggregates->newest;
    atomic_signal_fence(memory_order_seq_cst);
    aggregates->newest = aggregate;
  }
  const struct pollyufc_amounts *amounts = &aggregate->last.amounts;
  aggregate->count += aggregate->last.goes_on ? 0 : count;
  aggregate_vote(aggregate, count * amounts->seconds);
  aggregate->is_estimated |= count > 1 || aggregate->last.is_scaled;
  aggregate->total.seconds += count * amounts->seconds;
  pollyufc_figures_add(&aggregate->total.predicted, &amounts->predicted, count);
  pollyufc_effect_add(&aggregate->total.effect, &amounts->effect, count);
}

void pollyufc_aggregate_add(struct pollyufc_aggregates *aggregates,
                            struct pollyufc_aggregate *aggregate,
                            const struct pollyufc_observation *observation, const int64_t *sizes,
                            uint32_t count) {
  size_t size_bytes = aggregate->region->size_count * sizeof *sizes;
  bool sizes_vary = aggregate->is_waiting && memcmp(aggregate->sizes, sizes, size_bytes) != 0;
  memcpy(aggregate->sizes, sizes, size_bytes);
  aggregate->last = *observation;
  aggregate_count_last(aggregates, aggregate, count);
  aggregate->sizes_vary |= sizes_vary;
}

void pollyufc_aggregate_repeat(struct pollyufc_aggregates *aggregates,
                               struct pollyufc_aggregate *aggregate, uint32_t count) {
  if (!count || !aggregate->last.end_ns)
    return;
  aggregate->last.start_ns = aggregate->last.end_ns;
  aggregate_count_last(aggregates, aggregate, count);
  aggregate->is_estimated = true;
}

struct pollyufc_aggregate *pollyufc_aggregates_take(struct pollyufc_aggregates *aggregates) {
  struct pollyufc_aggregate *oldest = NULL;
  while (aggregates->newest) {
    struct pollyufc_aggregate *aggregate = aggregates->newest;
    aggregates->newest = aggregate->next;
    aggregate->is_waiting = false;
    aggregate->next = oldest;
    oldest = aggregate;
  }
  return oldest;
}
