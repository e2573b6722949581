/* In-core cost of a region's statements, for each family of CPUs. The plugin encodes the table
 * from the final innermost loops; like a summary, it is versioned and read as untrusted input. */
#ifndef POLLYUFC_MODEL_CORE_CORE_H
#define POLLYUFC_MODEL_CORE_CORE_H

#include "model/core/cost.h"
#include "model/work.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct pollyufc_core_table {
  const uint8_t *bytes; /* NULL where the code was not analysed. */
  size_t byte_count;
};

/* Sets core_cycles of each statement from its instances and loop entries. `cpu` is LLVM's name for
 * the CPU that runs. Returns false, and sets nothing, if the table has no figures for that CPU, is
 * damaged or is of a later format. A statement that left no code of its own, as one that became a
 * call to memset, keeps the value that it had. */
bool pollyufc_core_table_apply(struct pollyufc_core_table table, const char *cpu,
                               struct pollyufc_core_limits limits, struct pollyufc_work *statements,
                               unsigned statement_count);

#endif
