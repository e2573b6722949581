/* Ranges are accepted if the bound is small at all their corners. That is exact for a product of
 * extents that each follow different sizes. Where it errs, a long execution is taken for a short
 * one until the next timed entry. */
#include "client/size_range.h"

enum { MAX_VARYING_SIZES = 8, MAX_DEBT = 512, GROWTH = 4 };

void pollyufc_short_sizes_set(struct pollyufc_short_sizes *known, const int64_t *sizes,
                              unsigned count) {
  for (unsigned i = 0; i < count; i++)
    known->ranges[i] = (struct pollyufc_size_range){sizes[i], 0};
  known->is_set = true;
}

static int64_t range_high(struct pollyufc_size_range range) {
  return (int64_t)((uint64_t)range.low + range.width);
}

/* The range that takes in `size`, and goes on past it by `growth` times its new width. */
static struct pollyufc_size_range range_widen(struct pollyufc_size_range range, int64_t size,
                                              unsigned growth) {
  __int128 low = range.low;
  __int128 high = range_high(range);
  if (size < low)
    low = size - (high - size) * growth;
  else if (size > high)
    high = size + (size - low) * growth;
  low = low < INT64_MIN ? INT64_MIN : low;
  high = high > INT64_MAX ? INT64_MAX : high;
  return (struct pollyufc_size_range){(int64_t)low, (uint64_t)(high - low)};
}

/* Only a size that may move the bound either way needs both of its ends. */
static bool corners_are_short(const struct pollyufc_region_info *region,
                              const struct pollyufc_size_range *ranges, int *debt) {
  uint32_t varying = 0;
  for (unsigned i = 0; i < region->size_count; i++)
    varying |= (uint32_t)(ranges[i].width != 0) << i;
  varying &= region->trends.rising & region->trends.falling;
  if (__builtin_popcount(varying) > MAX_VARYING_SIZES)
    return false;
  uint32_t corner = 0;
  do {
    uint32_t lows = corner | ~region->trends.rising;
    int64_t sizes[POLLYUFC_MAX_SIZES];
    for (unsigned i = 0; i < region->size_count; i++)
      sizes[i] = lows >> i & 1 ? ranges[i].low : range_high(ranges[i]);
    ++*debt;
    if (!(pollyufc_region_bound_operations(region, sizes) < POLLYUFC_SHORT_OPERATIONS))
      return false;
    corner = (corner - varying) & varying; /* The next subset. */
  } while (corner);
  return true;
}

static bool ranges_widen(struct pollyufc_short_sizes *known,
                         const struct pollyufc_region_info *region, const int64_t *sizes,
                         unsigned growth) {
  struct pollyufc_size_range ranges[POLLYUFC_MAX_SIZES];
  for (unsigned i = 0; i < region->size_count; i++)
    ranges[i] = range_widen(known->ranges[i], sizes[i], growth);
  if (!corners_are_short(region, ranges, &known->debt))
    return false;
  for (unsigned i = 0; i < region->size_count; i++)
    known->ranges[i] = ranges[i];
  return true;
}

/* The debt keeps the search for ranges to about one bound for each entry, however sizes jump. */
bool pollyufc_short_sizes_admit(struct pollyufc_short_sizes *known,
                                const struct pollyufc_region_info *region, const int64_t *sizes) {
  known->debt -= known->debt > 0;
  if (known->debt > MAX_DEBT)
    return false;
  if (!known->is_set ||
      !(ranges_widen(known, region, sizes, GROWTH) || ranges_widen(known, region, sizes, 0)))
    pollyufc_short_sizes_set(known, sizes, region->size_count);
  return true;
}
