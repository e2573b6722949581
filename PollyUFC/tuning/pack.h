/* Packing: each tile of an access is first copied into a buffer, in the order in which the kernel
 * reads it. That lets a transposed factor be vectorised, and feeds a micro-kernel. */
#ifndef POLLYUFC_TUNING_PACK_H
#define POLLYUFC_TUNING_PACK_H

#include "tuning/tiles.h"
#include "tuning/tuning.h"

/* The copies have the statement's members as their dimensions. For the reusing member they have the
 * number of its tile, or 0 if one copy serves all of it. `number` tells a SCoP's packs apart. */
struct pollyufc_pack pollyufc_pack_make(const struct pollyufc_kernel *kernel,
                                        const struct pollyufc_tiling *tiling, unsigned access,
                                        unsigned number);

/* The loops that copy one tile. They read along the source's rows, a few of them at a time. */
struct pollyufc_loops pollyufc_pack_loops(const struct pollyufc_kernel *kernel,
                                          const struct pollyufc_tiling *tiling,
                                          const struct pollyufc_pack *pack);

void pollyufc_packs_clear(struct pollyufc_packs *packs);

#endif
