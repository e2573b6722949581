#include "model/traffic/traffic.h"

#include "model/traffic/polytope.h"

#include <math.h>

bool pollyufc_traffic_estimate(const struct pollyufc_summary *summary,
                               const struct pollyufc_execution *execution,
                               const struct pollyufc_hierarchy *hierarchy,
                               struct pollyufc_work *statements) {
  for (unsigned i = 0; i < summary->statement_count; i++)
    statements[i] = (struct pollyufc_work){.threads = 1};
  for (const struct piece *piece = summary->pieces; piece; piece = piece->next) {
    struct pollyufc_range slots[MAX_SLOTS];
    long steps = 2000;
    if (!pollyufc_polytope_start(piece, execution->sizes, slots))
      continue;
    double count = pollyufc_polytope_count(piece, slots, &steps);
    struct pollyufc_work *work = &statements[piece->statement];
    work->accesses += count * piece->access_count;
    if (piece->counts_instances) {
      work->instances += count;
      work->loop_entries += ceil(count / 100);
      work->flops += count * summary->statements[piece->statement].flops;
    }
    for (unsigned i = 0; i < piece->depth; i++)
      if (piece->members[i].flags & POLLYUFC_LOOP_PARALLEL)
        work->threads = execution->threads;
    for (unsigned i = 0; i < piece->access_count; i++) {
      const struct access *access = &piece->accesses[i];
      uint32_t used = 0;
      for (unsigned k = 0; k < summary->arrays[access->array].rank; k++)
        for (unsigned t = 0; t < access->subscripts[k].variables.count; t++)
          used |= 1U << access->subscripts[k].variables.items[t].index;
      double elements = 1;
      for (; used; used &= used - 1)
        elements = fmin(count, elements * range_length(slots[__builtin_ctz(used)]));
      double lines = elements * access->bytes / hierarchy->line_bytes;
      for (unsigned level = 0; level < hierarchy->level_count; level++) {
        work->caches[level].misses += lines;
        work->caches[level].compulsory += lines;
        work->caches[level].writebacks += access->is_write ? lines : 0;
      }
    }
  }
  return true;
}
