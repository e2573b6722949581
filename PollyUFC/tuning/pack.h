/* Packing: each tile of an access that strides in the innermost loop is first copied, transposed,
 * into a small buffer. That is what lets a product with a transposed factor be vectorised. */
#ifndef POLLYUFC_TUNING_PACK_H
#define POLLYUFC_TUNING_PACK_H

#include "tuning/tiles.h"
#include "tuning/tuning.h"

/* The copies have the statement's members as their dimensions, with 0 for the reusing member, and
 * run just inside the tile loops. `number` tells the packs of a SCoP apart. */
struct pollyufc_pack pollyufc_pack_make(const struct pollyufc_kernel *kernel,
                                        const struct pollyufc_tiling *tiling, unsigned access,
                                        unsigned number);

void pollyufc_packs_clear(struct pollyufc_packs *packs);

#endif
