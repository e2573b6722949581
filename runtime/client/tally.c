#include "client/tally.h"

#include "client/guest.h"
#include "client/trace.h"

#include <string.h>

static void amounts_add(struct pollyufc_amounts *total, const struct pollyufc_amounts *amounts,
                        double count) {
  total->seconds += count * amounts->seconds;
  pollyufc_figures_add(&total->predicted, &amounts->predicted, count);
  total->simulated_seconds += count * amounts->simulated_seconds;
  total->simulated_joules += count * amounts->simulated_joules;
}

static void tally_count_last(struct pollyufc_tallies *tallies, struct pollyufc_tally *tally,
                             uint32_t count) {
  if (!tally->count) {
    tally->next = NULL;
    tally->start_ns = tally->last.start_ns;
    tally->total = (struct pollyufc_amounts){0};
    tally->is_estimated = tally->sizes_vary = false;
    *(tallies->first ? &tallies->last->next : &tallies->first) = tally;
    tallies->last = tally;
  }
  tally->count += count;
  tally->is_estimated |= count > 1 || tally->last.is_scaled;
  amounts_add(&tally->total, &tally->last.amounts, count);
}

void pollyufc_tally_repeat(struct pollyufc_tallies *tallies, struct pollyufc_tally *tally,
                           uint32_t count) {
  if (!count || !tally->last.end_ns)
    return;
  tally->last.start_ns = tally->last.end_ns;
  tally_count_last(tallies, tally, count);
  tally->is_estimated = true;
}

void pollyufc_tallies_forget(struct pollyufc_tallies *tallies) {
  for (struct pollyufc_tally *tally = tallies->first; tally; tally = tally->next)
    tally->count = 0;
  tallies->first = NULL;
}

void pollyufc_tallies_write(struct pollyufc_tallies *tallies) {
  pollyufc_trace_write_tallies(tallies);
  pollyufc_tallies_forget(tallies);
}

static void tallies_write(void *tallies) { pollyufc_tallies_write(tallies); }

/* A leg of a grain or more gets an event of its own. */
void pollyufc_tally_add(struct pollyufc_tallies *tallies, struct pollyufc_tally *tally,
                        const struct pollyufc_leg *leg, const int64_t *sizes, uint32_t count) {
  int64_t grain_ns = pollyufc_trace_grain_ns();
  if (tally->count && leg->end_ns - leg->start_ns >= grain_ns)
    pollyufc_detour(tallies_write, tallies);

  size_t size_bytes = tally->record->size_count * sizeof *sizes;
  bool sizes_vary = tally->count && memcmp(tally->sizes, sizes, size_bytes) != 0;
  memcpy(tally->sizes, sizes, size_bytes);
  tally->last = *leg;
  tally_count_last(tallies, tally, count);
  tally->sizes_vary |= sizes_vary;

  if (leg->end_ns - tallies->written_ns >= grain_ns) {
    tallies->written_ns = leg->end_ns;
    pollyufc_detour(tallies_write, tallies);
  }
}
