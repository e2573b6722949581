/* In-core cost of a region's statements, for each family of CPUs. The plugin encodes the table
 * from the final innermost loops; like a summary, it is versioned and read as untrusted input. */
#ifndef POLLYUFC_MODEL_CORE_TABLE_H
#define POLLYUFC_MODEL_CORE_TABLE_H

#include "model/core/family.h"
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

struct pollyufc_core_row {
  unsigned statement;
  struct pollyufc_core_shape shape;
  struct pollyufc_core_speed speeds[POLLYUFC_CORE_FAMILIES];
};

/* Returns the size of the table, and writes it unless `bytes` is NULL. `cpus` has an element for
 * each family; one whose issue_width is 0 is left out. Figures keep about two decimal digits. */
size_t pollyufc_core_table_encode(const struct pollyufc_core_cpu *cpus,
                                  const struct pollyufc_core_row *rows, unsigned row_count,
                                  uint8_t *bytes);

#endif
