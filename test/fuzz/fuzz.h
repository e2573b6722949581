/* What the fuzz targets have in common. */
#ifndef POLLYUFC_TEST_FUZZ_FUZZ_H
#define POLLYUFC_TEST_FUZZ_FUZZ_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count);

static inline void expect(bool holds, const char *what) {
  if (holds)
    return;
  printf("expected %s\n", what);
  fflush(stdout);
  abort();
}

/* The part of an input that has not been used. */
struct input {
  const uint8_t *bytes;
  size_t count;
};

/* Gives zeros once the input has run out. */
static inline void input_take(struct input *input, void *to, size_t count) {
  size_t given = count < input->count ? count : input->count;
  memset(to, 0, count);
  if (given > 0)
    memcpy(to, input->bytes, given);
  input->bytes += given;
  input->count -= given;
}

static inline uint8_t input_byte(struct input *input) {
  uint8_t byte;
  input_take(input, &byte, sizeof byte);
  return byte;
}

static inline uint32_t input_word(struct input *input) {
  uint32_t word;
  input_take(input, &word, sizeof word);
  return word;
}

#endif
