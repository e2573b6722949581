#include "tuning/pack.h"

#include "tuning/micro_kernel.h"
#include "tuning/sizes.h"

#include <isl/local_space.h>
#include <isl/val.h>
#include <stdio.h>

enum { TRANSPOSED_ROWS = 8, MIN_PACKED_ROWS = 12 };

/* A dimension of a buffer is indexed by floor(member / block) mod period. */
struct dimension {
  unsigned member;
  unsigned block;
  unsigned period;
};

struct layout {
  unsigned rank;
  struct dimension dimensions[MAX_DEPTH];
};

/* A member without a tile loop has a constant length. */
static unsigned tile_size(const struct pollyufc_kernel *kernel,
                          const struct pollyufc_tiling *tiling, unsigned member) {
  for (unsigned p = tiling->first; p < tiling->points; p++)
    if (tiling->loops.loops[p].member == member)
      return tiling->loops.loops[p].size;
  return (unsigned)kernel->band->dominant->extents[member];
}

/* The dimensions are all members that vary within the tile, but for the reusing one: those whose
 * unrolled blocks have a loop outside it, and then those of its own loops. The columns of a
 * micro-kernel's block come last, so that its factor lies in panels. */
static struct layout lay_out(const struct pollyufc_kernel *kernel,
                             const struct pollyufc_tiling *tiling, unsigned reusing_member) {
  struct layout layout = {0};
  struct dimension columns = {0};
  for (unsigned p = 0; p < tiling->first; p++) {
    struct pollyufc_loop loop = tiling->loops.loops[p];
    if (loop.size > 1)
      layout.dimensions[layout.rank++] = (struct dimension){loop.member, 1, loop.size};
  }
  for (unsigned p = tiling->points; p <= tiling->inner; p++) {
    struct pollyufc_loop loop = tiling->loops.loops[p];
    if (loop.member == reusing_member)
      continue;
    unsigned block = pollyufc_kernel_is_micro(kernel) && p + 1 == tiling->inner ? loop.size : 1;
    layout.dimensions[layout.rank++] =
        (struct dimension){loop.member, block, tile_size(kernel, tiling, loop.member) / block};
    if (block > 1)
      columns = (struct dimension){loop.member, 1, block};
  }
  if (columns.period > 0)
    layout.dimensions[layout.rank++] = columns;
  return layout;
}

/* From members to the buffer: { [i, j, k] -> [floor(j / 8) mod 16, k mod 256, j mod 8] }. */
static __isl_give isl_map *place_in_buffer(const struct pollyufc_band *band,
                                           const struct layout *layout) {
  isl_space *members = isl_space_set_alloc(band->scop->ctx, 0, band->depth);
  isl_multi_aff *place =
      isl_multi_aff_zero(isl_space_add_unnamed_tuple_ui(isl_space_copy(members), layout->rank));
  for (unsigned d = 0; d < layout->rank; d++) {
    struct dimension dimension = layout->dimensions[d];
    isl_aff *index = isl_aff_var_on_domain(isl_local_space_from_space(isl_space_copy(members)),
                                           isl_dim_set, dimension.member);
    index = isl_aff_floor(isl_aff_scale_down_ui(index, dimension.block));
    index = isl_aff_mod_val(index, isl_val_int_from_ui(band->scop->ctx, dimension.period));
    place = isl_multi_aff_set_at(place, d, index);
  }
  isl_space_free(members);
  return isl_map_from_multi_aff(place);
}

/* From members to the copy that they read: { [i, j, k] -> Pack0[floor(i / 432), j, k] } within a
 * loop over tiles of the reusing member i, and else { [i, j, k] -> Pack0[0, j, k] }. */
static __isl_give isl_map *find_copy(const struct pollyufc_band *band,
                                     const struct pollyufc_tiling *tiling,
                                     const struct pollyufc_pack *pack, unsigned number) {
  isl_space *members = isl_space_set_alloc(band->scop->ctx, 0, band->depth);
  isl_multi_aff *copy = isl_multi_aff_identity_on_domain_space(isl_space_copy(members));
  isl_aff *tile = isl_aff_zero_on_domain_space(members);
  unsigned size = pack->reusing_member < 2 ? band->dominant->window : 0;
  for (unsigned p = tiling->first; p < pack->position; p++)
    if (tiling->loops.loops[p].member == pack->reusing_member) {
      POLLYUFC_ASSERT(size == 0 || size == tiling->loops.loops[p].size);
      size = tiling->loops.loops[p].size;
    }
  if (size > 0) {
    tile = isl_aff_set_coefficient_si(tile, isl_dim_in, pack->reusing_member, 1);
    tile = isl_aff_floor(isl_aff_scale_down_ui(tile, size));
  }
  char name[32];
  snprintf(name, sizeof name, "Pack%u", number);
  copy = isl_multi_aff_set_at(copy, pack->reusing_member, tile);
  return isl_map_set_tuple_name(isl_map_from_multi_aff(copy), isl_dim_out, name);
}

/* A factor of a micro-kernel that is the same for all columns is copied outside their tiles. */
static void place_copies(const struct pollyufc_kernel *kernel, const struct pollyufc_tiling *tiling,
                         struct pollyufc_pack *pack) {
  pack->reusing_member = tiling->loops.loops[tiling->points].member;
  pack->position = tiling->points;
  if (kernel->band->dominant->references[pack->access].steps[pack->reusing_member] != 0) {
    pack->reusing_member = pollyufc_micro_kernel_product(kernel).column;
    pack->position--;
  }
}

/* Rows or panels that lie a multiple of a page apart would fall into the same sets of L1. */
static void pad(const struct pollyufc_scop *scop, struct pollyufc_pack *pack, unsigned bytes) {
  unsigned line_bytes = scop->input->machine->hierarchy.line_bytes;
  pack->lengths[1] += pack->rank == 2 && bytes < line_bytes ? line_bytes / bytes : 1;
}

static bool fits_buffer(const struct pollyufc_scop *scop, const struct pollyufc_pack *pack,
                        double bytes) {
  for (unsigned d = 0; d < pack->rank; d++)
    bytes *= pack->lengths[d];
  return bytes <= scop->input->target.buffer_bytes;
}

/* A micro-kernel can load its vectors from a factor's own rows, as it should for a few strips. */
static __isl_give isl_set *find_profitable_sizes(const struct pollyufc_kernel *kernel,
                                                 unsigned access) {
  if (!pollyufc_kernel_is_micro(kernel) || kernel->band->scop->input->target.threads > 1)
    return NULL;
  const struct pollyufc_stmt *stmt = kernel->band->dominant;
  struct pollyufc_product product = pollyufc_micro_kernel_product(kernel);
  if (stmt->is_fixed[product.row] ||
      stmt->references[access].steps[product.column] != stmt->references[access].bytes)
    return NULL;
  return pollyufc_sizes_reaching(stmt->domain,
                                 isl_set_lower_bound_si(isl_set_copy(stmt->domain), isl_dim_set,
                                                        product.row, MIN_PACKED_ROWS - 1));
}

struct pollyufc_pack pollyufc_pack_make(const struct pollyufc_kernel *kernel,
                                        const struct pollyufc_tiling *tiling, unsigned access,
                                        unsigned number) {
  const struct pollyufc_scop *scop = kernel->band->scop;
  POLLYUFC_ASSERT(tiling->is_tiled && !pollyufc_stmts_rest(kernel->band->set));
  unsigned statement = pollyufc_stmts_first(kernel->band->set);
  const struct pollyufc_statement *reader = scop->stmts[statement].source;
  struct pollyufc_pack pack = {.statement = reader - scop->input->nest->statements,
                               .access = access};
  place_copies(kernel, tiling, &pack);
  struct layout layout = lay_out(kernel, tiling, pack.reusing_member);
  for (; pack.rank < layout.rank; pack.rank++)
    pack.lengths[pack.rank] = layout.dimensions[pack.rank].period;
  if (pollyufc_kernel_is_micro(kernel))
    pad(scop, &pack, reader->accesses[access].bytes);

  isl_map *members = pollyufc_band_map(kernel->band, statement);
  isl_map *buffer = place_in_buffer(kernel->band, &layout);
  isl_map *copy = find_copy(kernel->band, tiling, &pack, number);
  isl_map *source = isl_map_copy(reader->accesses[access].subscripts);
  source = isl_map_intersect_domain(source, isl_set_copy(reader->domain));
  source = isl_map_apply_domain(source, isl_map_copy(members));
  pack.source = isl_map_coalesce(isl_map_apply_domain(source, isl_map_copy(copy)));
  pack.copies = isl_map_domain(isl_map_copy(pack.source));
  pack.target = isl_map_coalesce(isl_map_apply_domain(isl_map_copy(buffer), copy));
  pack.elements = isl_map_apply_range(members, buffer);
  pack.profitable = find_profitable_sizes(kernel, access);
  /* The steps that found the access still along the reusing member hold at the assumed sizes only.
   */
  if (isl_map_is_single_valued(pack.source) != isl_bool_true ||
      !fits_buffer(scop, &pack, reader->accesses[access].bytes))
    pack.copies = isl_set_free(pack.copies);
  return pack;
}

struct pollyufc_loops pollyufc_pack_loops(const struct pollyufc_kernel *kernel,
                                          const struct pollyufc_tiling *tiling,
                                          const struct pollyufc_pack *pack) {
  const struct pollyufc_reference *source = &kernel->band->dominant->references[pack->access];
  struct layout layout = lay_out(kernel, tiling, pack->reusing_member);
  struct dimension last = layout.dimensions[layout.rank - 1];
  bool has_panels = layout.dimensions[0].block > 1;
  bool transposes = source->steps[last.member] != source->bytes;
  struct pollyufc_loops loops = {0};
  if (transposes)
    pollyufc_loops_add(&loops, last.member, has_panels ? last.period : TRANSPOSED_ROWS);
  for (unsigned d = has_panels; d + 1 < layout.rank; d++)
    pollyufc_loops_add(&loops, layout.dimensions[d].member, 1);
  if (has_panels && !transposes)
    pollyufc_loops_add(&loops, last.member, last.period);
  pollyufc_loops_add(&loops, last.member, 1);
  return loops;
}

void pollyufc_packs_clear(struct pollyufc_packs *packs) {
  for (unsigned p = 0; p < packs->count; p++) {
    isl_map_free(packs->packs[p].elements);
    isl_set_free(packs->packs[p].copies);
    isl_map_free(packs->packs[p].source);
    isl_map_free(packs->packs[p].target);
    isl_set_free(packs->packs[p].profitable);
  }
  packs->count = 0;
}
