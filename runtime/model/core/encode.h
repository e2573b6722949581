/* How the plugin writes a core table. */
#ifndef POLLYUFC_MODEL_CORE_ENCODE_H
#define POLLYUFC_MODEL_CORE_ENCODE_H

#include "model/core/cost.h"
#include "model/core/family.h"

#include <stddef.h>
#include <stdint.h>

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
