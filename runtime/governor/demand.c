#include "governor/demand.h"

/* Requests that come at least this often are back to back. */
#define BACK_TO_BACK_NS (POLLYUFC_MS / 2)

static uint32_t peek(const _Atomic uint32_t *word) {
  return atomic_load_explicit(word, memory_order_relaxed);
}

uint32_t pollyufc_request_table_sample(const struct pollyufc_request_table *table,
                                       struct pollyufc_table_view *view, int64_t elapsed_ns,
                                       int64_t now_ns) {
  uint32_t slot_count = peek(&table->slot_count);
  uint32_t highest_khz = peek(&table->slotless_count) ? POLLYUFC_NO_CAP : 0;
  view->has_moved = view->has_repeats = false;
  view->expiry_ns = POLLYUFC_NEVER;
  for (uint32_t i = 0; i < slot_count && i < POLLYUFC_TABLE_SLOTS; i++) {
    const struct pollyufc_slot *slot = &table->slots[i];
    uint32_t new_count = peek(&slot->request_count) - view->request_counts[i];
    view->request_counts[i] += new_count;
    view->has_moved |= new_count > 0;
    bool repeats = new_count > 1 && new_count * BACK_TO_BACK_NS >= elapsed_ns;
    view->has_repeats |= repeats;
    uint32_t khz = peek(repeats ? &slot->last_khz : &slot->cap_khz);
    int64_t until_ns = atomic_load_explicit(&slot->until_ns, memory_order_relaxed);
    if (khz && until_ns > now_ns)
      view->expiry_ns = pollyufc_clock_earlier(view->expiry_ns, until_ns);
    else if (until_ns != 0 && !repeats)
      khz = 0;
    highest_khz = khz > highest_khz ? khz : highest_khz;
  }
  return highest_khz;
}

/* One sample alone may be of a short region, which should change nothing. */
static uint32_t second_highest(const uint32_t *samples) {
  uint32_t first = 0, second = 0;
  for (unsigned i = 0; i < POLLYUFC_DEMAND_SAMPLES; i++) {
    uint32_t lower = samples[i] < first ? samples[i] : first;
    first = samples[i] > first ? samples[i] : first;
    second = lower > second ? lower : second;
  }
  return second;
}

/* A late sample says little of the time before it, so none counts for more than half the hold.
 * Credit is spent twice as fast before the process is engaged as after: to gain a cap it must be in
 * regions for two thirds of its time, and to keep one for half. */
void pollyufc_demand_observe(struct pollyufc_demand *demand, uint32_t sample_khz,
                             int64_t elapsed_ns, int64_t hold_ns) {
  if (sample_khz == 0) {
    demand->credit_ns -= demand->is_engaged ? elapsed_ns : 2 * elapsed_ns;
    if (demand->credit_ns <= 0)
      *demand = (struct pollyufc_demand){0};
    return;
  }
  demand->recent_khz[demand->next] = sample_khz;
  demand->next = (demand->next + 1) % POLLYUFC_DEMAND_SAMPLES;
  demand->khz = second_highest(demand->recent_khz);
  demand->credit_ns += pollyufc_clock_earlier(elapsed_ns, hold_ns / 2);
  demand->credit_ns = pollyufc_clock_earlier(demand->credit_ns, hold_ns);
  demand->is_engaged |= demand->credit_ns == hold_ns;
}

bool pollyufc_demand_is_settled(const struct pollyufc_demand *demand, uint32_t sample_khz,
                                int64_t hold_ns) {
  for (unsigned i = 0; i < POLLYUFC_DEMAND_SAMPLES; i++)
    if (demand->recent_khz[i] != sample_khz)
      return false;
  return demand->credit_ns == (sample_khz ? hold_ns : 0);
}
