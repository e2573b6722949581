#include "client/pace.h"

enum { WINDOW_NS = 4 * 1000 * 1000 };

/* They must fill half of a window to start a cap and a quarter to keep it, so that a thread near
 * the threshold does not swing. */
bool pollyufc_pace_is_dense(struct pollyufc_pace *pace, int64_t now_ns) {
  int64_t elapsed_ns = now_ns - pace->start_ns;
  if (elapsed_ns >= WINDOW_NS)
    *pace = (struct pollyufc_pace){
        .start_ns = now_ns,
        .is_dense = pace->busy_ns >= elapsed_ns / (pace->is_dense ? 4 : 2),
        .previous_cap_khz = pace->cap_khz,
    };
  return pace->is_dense;
}

uint32_t pollyufc_pace_share_cap(struct pollyufc_pace *pace, uint32_t cap_khz) {
  if (cap_khz > pace->cap_khz)
    pace->cap_khz = cap_khz;
  return pace->cap_khz > pace->previous_cap_khz ? pace->cap_khz : pace->previous_cap_khz;
}
