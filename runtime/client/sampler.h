/* What a nest with sizes from its data and the runtime agree on.
 *
 * The plugin puts a probe before the nest: code that computes, for one iteration, only the values
 * to be measured. The runtime says when to run it, and for which iterations:
 *
 *   for (step = 0; (step = pollyufc_sample(&sampler, words, step, key, operations, parts));)
 *     probe(words);
 */
#ifndef POLLYUFC_CLIENT_SAMPLER_H
#define POLLYUFC_CLIENT_SAMPLER_H

#include <stdint.h>

enum {
  POLLYUFC_MAX_MEASURES = 8,
  POLLYUFC_SAMPLER_KEYS = 8,
  /* The first words hold a pick for each level of loops, and the measures' words follow in order.
   * A pick is `offset << POLLYUFC_PICK_BITS | fraction`. In a loop of n iterations it stands for
   * iteration `n * fraction / POLLYUFC_PICK_WHOLE + offset`, if there is one. */
  POLLYUFC_PROBE_LEVELS = 6,
  POLLYUFC_PICK_BITS = 17,
  POLLYUFC_PICK_WHOLE = 1 << (POLLYUFC_PICK_BITS - 1),
};

/* Each with its words. They are 0 where the nest would not get there. */
enum pollyufc_measure_kind {
  POLLYUFC_MEASURE_LENGTH,   /* The iterations that the probed one stands for; the loop's length. */
  POLLYUFC_MEASURE_SHARE,    /* 1 if the test fails, 2 if it passes. */
  POLLYUFC_MEASURE_LOCALITY, /* The address of each access. */
};

struct pollyufc_measure {
  uint8_t kind;
  uint8_t word_count;
  /* The outermost and the innermost loop that change the words. The nest's root is level 0. */
  uint8_t first_level, last_level;
};

/* One for each such nest, in writable memory. */
struct pollyufc_sampler {
  int64_t sizes[POLLYUFC_MAX_MEASURES]; /* The latest result of each measure. */
  int64_t longest;                      /* No mean length among them is greater. */
  struct pollyufc_measure measures[POLLYUFC_MAX_MEASURES]; /* Unused ones have no words. */
  /* The runtime's own; 0 in the object. */
  int64_t operations; /* Since the last sample. */
  int64_t sample_count;
  int64_t keys[POLLYUFC_SAMPLER_KEYS];
  int64_t known[POLLYUFC_SAMPLER_KEYS][POLLYUFC_MAX_MEASURES];
};

/* Returns 0 once `sizes` are those for this execution. Otherwise the caller runs the probe, and
 * calls again with the result as `step`. Until then floating-point exceptions are held back. `key`
 * tells the nest's inputs apart, and `operations` bounds its work. The probe sees one of `parts`
 * equal parts of the outermost loop. */
uint32_t pollyufc_sample(struct pollyufc_sampler *sampler, int64_t *words, uint32_t step,
                         int64_t key, int64_t operations, uint32_t parts);

#endif
