/* Integer arithmetic that the analysis and the traffic model share. */
#ifndef POLLYUFC_MODEL_TRAFFIC_INTEGERS_H
#define POLLYUFC_MODEL_TRAFFIC_INTEGERS_H

#include <stdint.h>

/* Both ends are included. */
struct pollyufc_range {
  int64_t low, high;
};

static inline int64_t min64(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t max64(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t abs64(int64_t a) { return a < 0 ? -a : a; }

/* The divisor is positive in these three. */
static inline int64_t floor_div(int64_t a, int64_t divisor) {
  return divisor == 1 ? a : a / divisor - (a % divisor < 0);
}

static inline int64_t ceil_div(int64_t a, int64_t divisor) { return -floor_div(-a, divisor); }

static inline int64_t floor_mod(int64_t a, int64_t divisor) {
  if ((divisor & (divisor - 1)) == 0)
    return a & (divisor - 1);
  int64_t rest = a % divisor;
  return rest < 0 ? rest + divisor : rest;
}

static inline int64_t gcd64(int64_t a, int64_t b) {
  while (b != 0) {
    int64_t rest = a % b;
    a = b;
    b = rest;
  }
  return abs64(a);
}

/* The greatest common divisor of a power of two and any number. */
static inline int64_t common_power(int64_t power, int64_t number) {
  int64_t both = power | number;
  return both & -both;
}

static inline int64_t range_length(struct pollyufc_range range) {
  return range.high - range.low + 1;
}

static inline struct pollyufc_range range_scale(struct pollyufc_range range, int64_t factor) {
  return factor >= 0 ? (struct pollyufc_range){range.low * factor, range.high * factor}
                     : (struct pollyufc_range){range.high * factor, range.low * factor};
}

static inline struct pollyufc_range range_meet(struct pollyufc_range a, struct pollyufc_range b) {
  return (struct pollyufc_range){max64(a.low, b.low), min64(a.high, b.high)};
}

static inline struct pollyufc_range range_hull(struct pollyufc_range a, struct pollyufc_range b) {
  return (struct pollyufc_range){min64(a.low, b.low), max64(a.high, b.high)};
}

/* The integers whose product with a nonzero factor lies in the range. */
static inline struct pollyufc_range range_divide(struct pollyufc_range range, int64_t factor) {
  if (factor < 0)
    return (struct pollyufc_range){ceil_div(-range.high, -factor), floor_div(-range.low, -factor)};
  return (struct pollyufc_range){ceil_div(range.low, factor), floor_div(range.high, factor)};
}

#endif
