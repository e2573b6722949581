#include "model/traffic/polytope.h"

/* Variables saturate here, or sooner where a large coefficient would take a sum beyond FAR. */
static const int64_t largest_variable = INT64_C(1) << 44;

/* Contradictory constraints can narrow each other by one for a long time. */
enum { VISITS_PER_SUM = 8, CONFINE_ROUNDS = 6 };

int64_t pollyufc_affine_offset(const struct affine *affine, const int64_t *sizes) {
  __int128 offset = affine->constant;
  for (unsigned i = 0; i < affine->sizes.count; i++)
    offset += (__int128)affine->sizes.items[i].coefficient * sizes[affine->sizes.items[i].index];
  return offset > FAR ? FAR : offset < -FAR ? -FAR : (int64_t)offset;
}

/* Narrows the variables of a sum whose range is `reach`, so that it can lie in `allowed`. Adds the
 * sums of those that changed to `stale`. */
static bool narrow_terms(const struct piece *piece, struct pollyufc_range *slots,
                         struct terms terms, struct pollyufc_range reach,
                         struct pollyufc_range allowed, uint64_t *stale) {
  int64_t room_up = allowed.high - reach.low;
  int64_t room_down = reach.high - allowed.low;
  for (unsigned i = 0; i < terms.count; i++) {
    struct term term = terms.items[i];
    struct pollyufc_range *variable = &slots[term.index];
    int64_t step = abs64(term.coefficient);
    int64_t span = (variable->high - variable->low) * step;
    int64_t above = term.coefficient > 0 ? room_up : room_down;
    int64_t below = term.coefficient > 0 ? room_down : room_up;
    if (span <= above && span <= below)
      continue;
    struct pollyufc_range old = *variable;
    if (span > above)
      variable->high = old.low + (step == 1 ? above : above / step);
    if (span > below)
      variable->low = old.high - (step == 1 ? below : below / step);
    if (variable->low > variable->high)
      return false;
    *stale |= piece->sums_of[term.index];
  }
  return true;
}

static bool propagate(const struct piece *piece, struct pollyufc_range *slots, uint64_t stale) {
  uint64_t round = 0;
  for (unsigned visits = VISITS_PER_SUM * piece->sum_count; stale && visits > 0; visits--) {
    if (!round)
      round = stale;
    unsigned index = __builtin_ctzll(round);
    round &= round - 1;
    struct terms terms = piece->sums[index].links;
    struct pollyufc_range *sum = &slots[piece->variable_count + index];
    struct pollyufc_range reach = terms_range(terms, slots);
    if (reach.low > sum->low || reach.high < sum->high)
      stale |= piece->sums_of[piece->variable_count + index];
    stale &= ~(UINT64_C(1) << index);
    *sum = range_meet(*sum, reach);
    if (sum->low > sum->high)
      return false;
    if ((sum->low > reach.low || sum->high < reach.high) &&
        !narrow_terms(piece, slots, terms, reach, *sum, &stale))
      return false;
  }
  return true;
}

static void limit_variables(struct terms terms, struct pollyufc_range *slots) {
  for (unsigned i = 0; i < terms.count; i++) {
    int64_t limit = FAR / POLLYUFC_MAX_VARIABLES / abs64(terms.items[i].coefficient);
    struct pollyufc_range *variable = &slots[terms.items[i].index];
    *variable = range_meet(*variable, (struct pollyufc_range){-limit, limit});
  }
}

bool pollyufc_polytope_start(const struct piece *piece, const int64_t *sizes,
                             struct pollyufc_range *slots) {
  for (unsigned i = 0; i < piece->variable_count; i++)
    slots[i] = (struct pollyufc_range){-largest_variable, largest_variable};
  for (unsigned i = 0; i < piece->sum_count; i++)
    limit_variables(piece->sums[i].terms, slots);
  for (unsigned i = 0; i < piece->depth; i++)
    limit_variables(piece->members[i].value.variables, slots);
  for (unsigned i = 0; i < piece->sum_count; i++)
    slots[piece->variable_count + i] = terms_range(piece->sums[i].terms, slots);
  for (unsigned i = 0; i < piece->constraint_count; i++) {
    const struct affine *constraint = &piece->constraints[i];
    int64_t offset = pollyufc_affine_offset(constraint, sizes);
    if (constraint->slot == NO_SLOT) {
      if (offset < 0)
        return false;
      continue;
    }
    struct pollyufc_range *slot = &slots[constraint->slot];
    if (constraint->scale > 0)
      slot->low = max64(slot->low, ceil_div(-offset, constraint->scale));
    else
      slot->high = min64(slot->high, floor_div(offset, -constraint->scale));
    if (slot->low > slot->high)
      return false;
  }
  return piece->sum_count == 0 || propagate(piece, slots, UINT64_MAX >> (64 - piece->sum_count));
}

bool pollyufc_polytope_narrow(const struct piece *piece, struct pollyufc_range *slots,
                              unsigned slot, struct pollyufc_range range) {
  if (range.low <= slots[slot].low && range.high >= slots[slot].high)
    return true;
  slots[slot] = range_meet(slots[slot], range);
  return slots[slot].low <= slots[slot].high && propagate(piece, slots, piece->sums_of[slot]);
}

bool pollyufc_polytope_confine(const struct piece *piece, struct pollyufc_range *slots,
                               struct terms terms, struct pollyufc_range range) {
  struct pollyufc_range before = {1, 0};
  for (unsigned round = 0; round < CONFINE_ROUNDS; round++) {
    struct pollyufc_range reach = terms_range(terms, slots);
    if (reach.low > range.high || reach.high < range.low)
      return false;
    if ((reach.low >= range.low && reach.high <= range.high) ||
        (reach.low == before.low && reach.high == before.high))
      break;
    before = reach;
    uint64_t stale = 0;
    if (!narrow_terms(piece, slots, terms, reach, range, &stale) || !propagate(piece, slots, stale))
      return false;
  }
  return true;
}

uint32_t pollyufc_polytope_free(const struct piece *piece, const struct pollyufc_range *slots,
                                struct terms terms) {
  uint32_t variables = 0;
  for (unsigned i = 0; i < terms.count; i++) {
    unsigned slot = terms.items[i].index;
    if (slots[slot].low == slots[slot].high)
      continue;
    variables |=
        slot < piece->variable_count
            ? UINT32_C(1) << slot
            : pollyufc_polytope_free(piece, slots, piece->sums[slot - piece->variable_count].links);
  }
  return variables;
}

/* The variables of a sum that are not fixed, or none if its terms' own ranges imply its. */
static uint32_t bound_together(const struct piece *piece, const struct pollyufc_range *slots,
                               unsigned index) {
  struct terms terms = piece->sums[index].links;
  struct pollyufc_range reach = terms_range(terms, slots);
  struct pollyufc_range sum = slots[piece->variable_count + index];
  return sum.low <= reach.low && sum.high >= reach.high
             ? 0
             : pollyufc_polytope_free(piece, slots, terms);
}

uint32_t pollyufc_polytope_tied(const struct piece *piece, const struct pollyufc_range *slots,
                                unsigned sum_count, uint32_t variables) {
  uint64_t unseen = sum_count ? UINT64_MAX >> (64 - sum_count) : 0;
  for (uint32_t before = 0; before != variables;) {
    before = variables;
    for (uint64_t sums = unseen; sums; sums &= sums - 1) {
      unsigned index = __builtin_ctzll(sums);
      uint32_t bound = piece->sums[index].variables & variables
                           ? bound_together(piece, slots, index)
                           : ~variables;
      if (bound & variables)
        variables |= bound;
      if (!(bound & ~variables))
        unseen &= ~(UINT64_C(1) << index);
    }
  }
  return variables;
}
