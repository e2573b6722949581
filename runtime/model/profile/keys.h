/* The sections and keys of a profile: one table, for the reader and the writer. */
#ifndef POLLYUFC_MODEL_PROFILE_KEYS_H
#define POLLYUFC_MODEL_PROFILE_KEYS_H

#include "model/profile/machine.h"

#include <stddef.h>

enum pollyufc_key_type {
  POLLYUFC_KEY_TEXT, /* Texts and flags describe the profile; the other types are constants. */
  POLLYUFC_KEY_FLAG,
  POLLYUFC_KEY_COUNT,  /* unsigned */
  POLLYUFC_KEY_KHZ,    /* uint32_t */
  POLLYUFC_KEY_BYTES,  /* uint64_t */
  POLLYUFC_KEY_NUMBER, /* double */
  POLLYUFC_KEY_CURVE,
  POLLYUFC_KEY_INDEXING,
  POLLYUFC_KEY_INCLUSION,
};

struct pollyufc_key {
  const char *section;
  const char *name;
  enum pollyufc_key_type type;
  size_t offset; /* In the machine. */
  bool required;
  double lowest, highest; /* In the file's unit. For a text, `highest` is its field's size. */
  double scale;           /* From the file's unit to the field's. */
  int level;              /* Of the cache or DRAM that the section describes, or -1. */
};

/* Keys are numbered section by section, and a machine's provenance by the same numbers. */
unsigned pollyufc_key_count(void);
struct pollyufc_key pollyufc_key_get(unsigned index);

/* The number of a key, or the count of keys if there is no such one. */
unsigned pollyufc_key_named(const char *section, const char *name);

/* The number of the key that sets a field of `machine`. */
unsigned pollyufc_key_find(const struct pollyufc_machine *machine, const void *field);

/* Whether the machine has the level that a key describes. */
bool pollyufc_key_applies(const struct pollyufc_key *key, const struct pollyufc_machine *machine);

/* The two words of an indexing or inclusion key, in the order of its enum. */
const char *const *pollyufc_key_choices(const struct pollyufc_key *key);

#endif
