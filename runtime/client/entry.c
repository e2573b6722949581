/* The exported calls. Most entries to a short region end here, after a few comparisons and without
 * floating-point arithmetic, a clock or a write that another thread sees. */
#include "client/process.h"
#include "client/thread.h"
#include "client/visit.h"
#include "pollyufc.h"

#include <string.h>

#define EXPORTED __attribute__((visibility("default")))
#define STACK_POSITION() ((uintptr_t)__builtin_dwarf_cfa())

/* Counts an entry that need not be timed. Returns false for any other. */
static inline bool entry_skip(const struct pollyufc_record *record, const int64_t *sizes,
                              uint32_t phase, uint32_t threads) {
  if (phase >= record->phase_count)
    return true;
  struct pollyufc_lane *lane = pollyufc_thread_lane(pollyufc_this_thread, record, phase);
  if (!lane)
    return false;
  uint32_t skipped = atomic_load_explicit(&lane->skipped, memory_order_relaxed) + 1;
  if (skipped + 1 >= lane->period || threads != lane->threads ||
      !pollyufc_box_holds(&lane->box, sizes, record->size_count))
    return false;
  atomic_store_explicit(&lane->skipped, skipped, memory_order_relaxed);
  return true;
}

__attribute__((noinline)) static void site_enter_timed(struct pollyufc_site *site,
                                                       const int64_t *values, uint32_t phase,
                                                       uint32_t threads, uintptr_t stack) {
  struct pollyufc_record *record = pollyufc_record_of_site(site);
  if (record && phase < record->phase_count)
    pollyufc_visit_enter(record, values, phase, threads, stack);
}

EXPORTED void pollyufc_site_enter(struct pollyufc_site *site, const int64_t *values, uint32_t phase,
                                  uint32_t threads) {
  if (pollyufc_process_is_off())
    return;
  const struct pollyufc_record *record = pollyufc_site_record(site);
  if (!record || !entry_skip(record, values, phase, threads))
    site_enter_timed(site, values, phase, threads, STACK_POSITION());
}

/* A short execution keeps one cap to its end. */
EXPORTED void pollyufc_site_switch(struct pollyufc_site *site, uint32_t phase) {
  struct pollyufc_thread *thread = pollyufc_this_thread;
  if (!thread || !thread->depth)
    return;
  struct pollyufc_frame *frame = &thread->frames[thread->depth - 1];
  if (frame->record != pollyufc_site_record(site) || phase >= frame->record->phase_count)
    return;
  const struct pollyufc_answer *answer = frame->answer;
  if (frame->is_long && answer &&
      answer->phases[phase].stage != answer->phases[frame->leg_phase].stage)
    pollyufc_visit_switch(phase);
  else
    frame->visits[phase]++;
}

EXPORTED void pollyufc_site_exit(struct pollyufc_site *site) {
  const struct pollyufc_thread *thread = pollyufc_this_thread;
  for (unsigned depth = thread ? thread->depth : 0; depth-- > 0;)
    if (thread->frames[depth].record == pollyufc_site_record(site)) {
      pollyufc_visit_exit(depth);
      return;
    }
}

EXPORTED pollyufc_region pollyufc_region_begin(const char *name, double flops, double dram_bytes,
                                               unsigned threads) {
  if (pollyufc_process_is_off())
    return 0;
  int64_t sizes[POLLYUFC_MARK_SIZES];
  memcpy(&sizes[POLLYUFC_MARK_FLOPS], &flops, sizeof flops);
  memcpy(&sizes[POLLYUFC_MARK_BYTES], &dram_bytes, sizeof dram_bytes);
  struct pollyufc_record *record = pollyufc_record_of_name(name ? name : "unnamed");
  if (!record || entry_skip(record, sizes, 0, threads))
    return 0;
  return pollyufc_visit_enter(record, sizes, 0, threads, STACK_POSITION());
}

EXPORTED void pollyufc_region_end(pollyufc_region region) {
  const struct pollyufc_thread *thread = pollyufc_this_thread;
  for (unsigned depth = region && thread ? thread->depth : 0; depth-- > 0;)
    if (thread->frames[depth].serial == region) {
      pollyufc_visit_exit(depth);
      return;
    }
}

EXPORTED const char *pollyufc_version(void) { return POLLYUFC_VERSION; }
