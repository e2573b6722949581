/* The cheap upper bound on a region's operations. */
#include "model/traffic/decoded.h"
#include "model/traffic/sampled.h"
#include "model/traffic/traffic.h"

static const double unbounded = 0x1p62;
static const double saturated = 1e100;

/* The volume of a box around a piece. One pass finds it, since the constraints come in order of
 * their last variable. */
static double bound_instances(const struct piece *piece, const int64_t *sizes) {
  double low[POLLYUFC_MAX_VARIABLES];
  double high[POLLYUFC_MAX_VARIABLES];
  for (unsigned i = 0; i < piece->domain_variable_count; i++) {
    low[i] = -unbounded;
    high[i] = unbounded;
  }
  for (unsigned i = 0; i < piece->domain_constraint_count; i++) {
    const struct affine *constraint = &piece->constraints[i];
    double most = affine_offset(constraint, sizes);
    if (constraint->variables.count == 0) {
      if (most < 0)
        return 0;
      continue;
    }
    const struct term *term = constraint->variables.items;
    for (const struct term *last = term + constraint->variables.count - 1; term < last; term++)
      most += (double)term->coefficient * (term->coefficient > 0 ? high : low)[term->index];
    double limit = -most / (double)term->coefficient;
    if (term->coefficient > 0 && limit > low[term->index])
      low[term->index] = limit;
    if (term->coefficient < 0 && limit < high[term->index])
      high[term->index] = limit;
    if (low[term->index] > high[term->index])
      return 0;
  }
  double volume = 1;
  for (unsigned i = 0; i < piece->domain_variable_count && volume < saturated; i++)
    volume *= high[i] - low[i] + 1;
  return volume;
}

static double bound_pieces(const struct pollyufc_summary *summary, const int64_t *sizes) {
  double operations = 0, instances = 0;
  for (const struct piece *piece = summary->pieces; piece; piece = piece->next) {
    double each = piece->access_count;
    if (piece->counts_instances)
      each += summary->statements[piece->statement].flops;
    if (!piece->repeats_domain)
      instances = bound_instances(piece, sizes);
    if (each > 0)
      operations += each * instances;
  }
  return operations;
}

double pollyufc_traffic_bound_operations(const struct pollyufc_summary *summary,
                                         const int64_t *sizes) {
  if (!summary->mean_sizes)
    return bound_pieces(summary, sizes);
  int64_t whole[POLLYUFC_MAX_SIZES];
  for (unsigned i = 0; i < summary->size_count; i++)
    whole[i] = summary->mean_sizes >> i & 1
                   ? (sizes[i] / POLLYUFC_MEAN_SCALE) + (sizes[i] % POLLYUFC_MEAN_SCALE > 0)
                   : sizes[i];
  return bound_pieces(summary, whole);
}

/* Each constraint is a sum that must not be negative, so one that grows only widens the box. */
struct pollyufc_bound_trends pollyufc_traffic_bound_trends(const struct pollyufc_summary *summary) {
  struct pollyufc_bound_trends trends = {0};
  for (const struct piece *piece = summary->pieces; piece; piece = piece->next)
    for (unsigned i = 0; i < piece->domain_constraint_count; i++) {
      struct terms sizes = piece->constraints[i].sizes;
      for (unsigned k = 0; k < sizes.count; k++)
        *(sizes.items[k].coefficient > 0 ? &trends.rising : &trends.falling) |=
            UINT32_C(1) << sizes.items[k].index;
    }
  return trends;
}
