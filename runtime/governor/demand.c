#include "governor/demand.h"

/* A shorter wait leaves the process's vote as it is: the limit could not fall and rise in time. */
#define SHORT_WAIT_NS (24 * POLLYUFC_MS)

/* After this, the few milliseconds until the limit has risen again are a small share. */
#define LONG_WAIT_NS (200 * POLLYUFC_MS)

static uint32_t peek(const _Atomic uint32_t *word) {
  return atomic_load_explicit(word, memory_order_relaxed);
}

/* A thread's request, or 0 if it has none or waits. */
static uint32_t slot_sample(const struct pollyufc_slot *slot, struct pollyufc_table_view *view,
                            int64_t now_ns) {
  int64_t wait_ns = atomic_load_explicit(&slot->wait_ns, memory_order_relaxed);
  if (wait_ns != 0 && wait_ns <= now_ns) {
    if (view->waiter_count < POLLYUFC_MAX_WAITERS)
      view->waiters[view->waiter_count++] =
          atomic_load_explicit(&slot->thread_id, memory_order_relaxed);
    return 0;
  }
  if (wait_ns != 0)
    view->expiry_ns = pollyufc_clock_earlier(view->expiry_ns, wait_ns);
  uint32_t khz = peek(&slot->cap_khz);
  int64_t until_ns = atomic_load_explicit(&slot->until_ns, memory_order_relaxed);
  if (khz && until_ns > now_ns)
    view->expiry_ns = pollyufc_clock_earlier(view->expiry_ns, until_ns);
  return until_ns == 0 || until_ns > now_ns ? khz : 0;
}

uint32_t pollyufc_request_table_sample(const struct pollyufc_request_table *table,
                                       struct pollyufc_table_view *view, int64_t now_ns) {
  uint32_t slot_count = peek(&table->slot_count);
  uint32_t highest_khz = peek(&table->slotless_count) ? POLLYUFC_NO_CAP : 0;
  view->has_moved = false;
  view->waiter_count = 0;
  view->expiry_ns = POLLYUFC_NEVER;
  uint32_t job_khz = peek(&table->job_khz);
  if (job_khz)
    return job_khz;
  for (uint32_t i = 0; i < slot_count && i < POLLYUFC_TABLE_SLOTS; i++) {
    uint32_t post_count = peek(&table->slots[i].post_count);
    view->has_moved |= post_count != view->post_counts[i];
    view->post_counts[i] = post_count;
    uint32_t khz = slot_sample(&table->slots[i], view, now_ns);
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

/* A rank that waits for two thirds of its time has room to lose the rest to any cap. One that goes
 * from wait to wait may be at work on its messages, so only a single wait lets the limit go low. */
void pollyufc_waiting_observe(struct pollyufc_waiting *waiting,
                              const struct pollyufc_table_view *view, uint32_t sample_khz,
                              int64_t elapsed_ns) {
  if (sample_khz != 0) {
    *waiting = (struct pollyufc_waiting){0};
    return;
  }
  bool waits = view->waiter_count > 0;
  int64_t credit_ns = waiting->credit_ns + (waits ? elapsed_ns : -2 * elapsed_ns);
  waiting->credit_ns = pollyufc_clock_earlier(credit_ns > 0 ? credit_ns : 0,
                                              SHORT_WAIT_NS + 3 * POLLYUFC_SAMPLE_PERIOD_NS);
  waiting->single_ns = waits && !view->has_moved ? waiting->single_ns + elapsed_ns : 0;
  waiting->idle_ns += elapsed_ns;
}

bool pollyufc_waiting_abstains(const struct pollyufc_waiting *waiting) {
  return waiting->credit_ns >= SHORT_WAIT_NS;
}

bool pollyufc_waiting_is_settled(const struct pollyufc_waiting *waiting) {
  return waiting->single_ns >= LONG_WAIT_NS;
}

uint32_t pollyufc_waiting_khz(const struct pollyufc_waiting *waiting,
                              const struct pollyufc_demand *demand) {
  if (pollyufc_waiting_is_settled(waiting))
    return 1;
  return demand->is_engaged && waiting->idle_ns < 2 * LONG_WAIT_NS ? demand->khz : POLLYUFC_NO_CAP;
}
