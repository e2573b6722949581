/* Which events make up each count, by libpfm4's names. */
#ifndef POLLYUFC_MEASURE_RECIPES_H
#define POLLYUFC_MEASURE_RECIPES_H

#include "measure/counters.h"

enum { POLLYUFC_MAX_TERMS = 8 };

struct pollyufc_term {
  const char *event;
  double weight;       /* 0 if the event only tells which CPUs the recipe is for. */
  bool optional;       /* A CPU without the event has no such instructions. */
  unsigned extra_bits; /* Added to its encoding. */
};

/* A count is a weighted sum. Of its recipes, the first that the CPU knows is used. */
struct pollyufc_recipe {
  enum pollyufc_count count;
  struct pollyufc_term terms[POLLYUFC_MAX_TERMS];
};

extern const struct pollyufc_recipe pollyufc_recipes[];
extern const unsigned pollyufc_recipe_count;

#endif
