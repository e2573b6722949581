/* A region's misses in the TLB. */
#include "model/roofline/plan.h"
#include "support/memory.h"

#include <math.h>

enum { TLB_WAYS = 8 };

/* Pages are counted only where they could add this share to the time. */
static const double page_share_limit = 0.2;

/* Only a miss in L1 can be one in the TLB, and in a stream only one of a page's lines. */
static bool pages_may_matter(const struct pollyufc_machine *machine,
                             const struct pollyufc_work *works, unsigned count) {
  if (machine->tlb.entries == 0)
    return false;
  struct pollyufc_work sum = pollyufc_work_sum(works, count);
  return (sum.caches[0].strided_misses + sum.caches[0].indirect_misses) *
             machine->tlb.miss_seconds / sum.threads >
         page_share_limit *
             pollyufc_predict(machine, works, count, machine->uncore_max_khz).seconds;
}

/* A TLB is a cache whose lines are pages. */
static bool pages_count(const struct pollyufc_summary *summary,
                        const struct pollyufc_execution *execution, const struct pollyufc_tlb *tlb,
                        struct pollyufc_work *works) {
  struct pollyufc_hierarchy hierarchy = {
      .line_bytes = POLLYUFC_PAGE_BYTES,
      .level_count = 1,
      .levels = {{.bytes = (uint64_t)(tlb->entries / TLB_WAYS) * TLB_WAYS * POLLYUFC_PAGE_BYTES,
                  .ways = TLB_WAYS,
                  .cores = 1,
                  .indexing = POLLYUFC_INDEXING_HASHED}}};
  unsigned count = pollyufc_summary_statement_count(summary);
  struct pollyufc_execution rough = *execution;
  rough.is_rough = true;
  struct pollyufc_work *pages = pollyufc_allocate(count * sizeof *pages);
  bool is_counted = pages && pollyufc_traffic_estimate(summary, &rough, &hierarchy, pages);
  for (unsigned i = 0; is_counted && i < count; i++)
    works[i].page_misses = fmin(pages[i].caches[0].misses, works[i].caches[0].misses);
  pollyufc_free(pages);
  return is_counted;
}

bool pollyufc_work_count_pages(const struct pollyufc_summary *summary,
                               const struct pollyufc_execution *execution,
                               const struct pollyufc_machine *machine,
                               struct pollyufc_work *works) {
  return !pages_may_matter(machine, works, pollyufc_summary_statement_count(summary)) ||
         pages_count(summary, execution, &machine->tlb, works);
}
