/* A box is accepted if the bound is small at all its corners. That is exact for a product of
 * extents that each follow different sizes. Where it errs, a long execution is taken for a short
 * one until the next timed entry. */
#include "client/box.h"

enum { MAX_VARYING_SIZES = 8, MAX_DEBT = 512, GROWTH = 4 };

void pollyufc_box_set(struct pollyufc_box *box, const int64_t *sizes, unsigned count) {
  for (unsigned i = 0; i < count; i++)
    box->ranges[i] = (struct pollyufc_range){sizes[i], 0};
  box->is_set = true;
}

static int64_t range_high(struct pollyufc_range range) {
  return (int64_t)((uint64_t)range.low + range.width);
}

/* The range that takes in `size`, and goes on past it by `growth` times its new width. */
static struct pollyufc_range range_widen(struct pollyufc_range range, int64_t size,
                                         unsigned growth) {
  __int128 low = range.low;
  __int128 high = range_high(range);
  if (size < low)
    low = size - (high - size) * growth;
  else if (size > high)
    high = size + (size - low) * growth;
  low = low < INT64_MIN ? INT64_MIN : low;
  high = high > INT64_MAX ? INT64_MAX : high;
  return (struct pollyufc_range){(int64_t)low, (uint64_t)(high - low)};
}

static bool corners_are_short(const struct pollyufc_record *record,
                              const struct pollyufc_range *ranges, int *debt) {
  unsigned varying = 0;
  for (unsigned i = 0; i < record->size_count; i++)
    varying += ranges[i].width != 0;
  if (varying > MAX_VARYING_SIZES)
    return false;
  for (unsigned corner = 0; corner < 1U << varying; corner++) {
    int64_t sizes[POLLYUFC_MAX_SIZES];
    for (unsigned i = 0, bit = 0; i < record->size_count; i++)
      sizes[i] = ranges[i].width && corner >> bit++ & 1 ? ranges[i].low : range_high(ranges[i]);
    ++*debt;
    if (!(pollyufc_record_bound_operations(record, sizes) < POLLYUFC_SHORT_OPERATIONS))
      return false;
  }
  return true;
}

static bool box_widen(struct pollyufc_box *box, const struct pollyufc_record *record,
                      const int64_t *sizes, unsigned growth) {
  struct pollyufc_range ranges[POLLYUFC_MAX_SIZES];
  for (unsigned i = 0; i < record->size_count; i++)
    ranges[i] = range_widen(box->ranges[i], sizes[i], growth);
  if (!corners_are_short(record, ranges, &box->debt))
    return false;
  for (unsigned i = 0; i < record->size_count; i++)
    box->ranges[i] = ranges[i];
  return true;
}

/* The debt keeps the search for a box to about one bound for each entry, however sizes jump. */
bool pollyufc_box_admit(struct pollyufc_box *box, const struct pollyufc_record *record,
                        const int64_t *sizes) {
  box->debt -= box->debt > 0;
  if (box->debt > MAX_DEBT)
    return false;
  if (!box->is_set || !(box_widen(box, record, sizes, GROWTH) || box_widen(box, record, sizes, 0)))
    pollyufc_box_set(box, sizes, record->size_count);
  return true;
}
