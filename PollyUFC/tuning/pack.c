#include "tuning/pack.h"

#include <isl/local_space.h>
#include <isl/val.h>
#include <stdio.h>

static unsigned tile_size(const struct pollyufc_tiling *tiling, unsigned member) {
  for (unsigned p = tiling->first; p < tiling->points; p++)
    if (tiling->loops.loops[p].member == member)
      return tiling->loops.loops[p].size;
  return 0;
}

/* From members to the buffer, whose dimensions are the loops within the reusing one. A member
 * without a tile loop has a constant length: { [i, j, k] -> [k mod 64, j mod 256] }. */
static __isl_give isl_map *lay_out_buffer(const struct pollyufc_kernel *kernel,
                                          const struct pollyufc_tiling *tiling,
                                          struct pollyufc_pack *pack) {
  const struct pollyufc_stmt *stmt = kernel->band->dominant;
  isl_space *members = isl_space_set_alloc(kernel->band->scop->ctx, 0, stmt->depth);
  pack->rank = tiling->inner - tiling->points;
  isl_multi_aff *place =
      isl_multi_aff_zero(isl_space_add_unnamed_tuple_ui(isl_space_copy(members), pack->rank));
  for (unsigned d = 0; d < pack->rank; d++) {
    unsigned member = tiling->loops.loops[tiling->points + 1 + d].member,
             size = tile_size(tiling, member);
    isl_aff *index = isl_aff_var_on_domain(isl_local_space_from_space(isl_space_copy(members)),
                                           isl_dim_set, member);
    if (size)
      index = isl_aff_mod_val(index, isl_val_int_from_ui(kernel->band->scop->ctx, size));
    pack->lengths[d] = size ? size : (unsigned)stmt->extents[member];
    place = isl_multi_aff_set_at(place, d, index);
  }
  isl_space_free(members);
  return isl_map_from_multi_aff(place);
}

/* Takes a relation from members, { [i, j, k] -> B[j, k] }, to one from copies, which are made once
 * for all of the reusing member i: { Pack0[0, j, k] -> B[j, k] }. */
static __isl_give isl_map *for_copies(__isl_take isl_map *by_members, unsigned reusing_member,
                                      __isl_keep isl_id *name) {
  by_members = isl_map_eliminate(by_members, isl_dim_in, reusing_member, 1);
  by_members = isl_map_fix_si(by_members, isl_dim_in, reusing_member, 0);
  return isl_map_set_tuple_id(isl_map_coalesce(by_members), isl_dim_in, isl_id_copy(name));
}

static bool fits_buffer(const struct pollyufc_scop *scop, const struct pollyufc_pack *pack,
                        double bytes) {
  for (unsigned d = 0; d < pack->rank; d++)
    bytes *= pack->lengths[d];
  return bytes <= scop->input->target.buffer_bytes;
}

struct pollyufc_pack pollyufc_pack_make(const struct pollyufc_kernel *kernel,
                                        const struct pollyufc_tiling *tiling, unsigned access,
                                        unsigned number) {
  const struct pollyufc_scop *scop = kernel->band->scop;
  POLLYUFC_ASSERT(tiling->is_tiled && !pollyufc_stmts_rest(kernel->band->set));
  unsigned statement = pollyufc_stmts_first(kernel->band->set);
  unsigned reusing_member = tiling->loops.loops[tiling->points].member;
  const struct pollyufc_statement *reader = scop->stmts[statement].source;
  struct pollyufc_pack pack = {.statement = reader - scop->input->nest->statements,
                               .access = access};
  char text[32];
  snprintf(text, sizeof text, "Pack%u", number);
  isl_id *name = isl_id_alloc(scop->ctx, text, NULL);

  isl_map *members = pollyufc_band_map(kernel->band, statement);
  isl_map *buffer = lay_out_buffer(kernel, tiling, &pack);
  isl_map *source = isl_map_copy(reader->accesses[access].subscripts);
  source = isl_map_intersect_domain(source, isl_set_copy(reader->domain));
  pack.source =
      for_copies(isl_map_apply_domain(source, isl_map_copy(members)), reusing_member, name);
  pack.copies = isl_map_domain(isl_map_copy(pack.source));
  pack.target = for_copies(isl_map_copy(buffer), reusing_member, name);
  pack.elements = isl_map_apply_range(members, buffer);
  isl_id_free(name);
  /* The steps that found the access still along the reusing member hold at the assumed sizes only.
   */
  if (isl_map_is_single_valued(pack.source) != isl_bool_true ||
      !fits_buffer(scop, &pack, reader->accesses[access].bytes))
    pack.copies = isl_set_free(pack.copies);
  return pack;
}

void pollyufc_packs_clear(struct pollyufc_packs *packs) {
  for (unsigned p = 0; p < packs->count; p++) {
    isl_map_free(packs->packs[p].elements);
    isl_set_free(packs->packs[p].copies);
    isl_map_free(packs->packs[p].source);
    isl_map_free(packs->packs[p].target);
  }
  packs->count = 0;
}
