#include "client/state.h"

#include "support/hash.h"
#include "support/memory.h"

#include <string.h>

struct pollyufc_state pollyufc_state;

/* A profile that sites were compiled with or, with a hash of 0, the host's. */
struct profile {
  struct profile *next;
  uint64_t hash;
  bool is_valid;
  struct pollyufc_machine machine;
};

static struct profile *profiles;

static struct profile *profile_read(const char *text, uint64_t hash) {
  struct profile *profile = pollyufc_allocate(sizeof *profile);
  if (!profile)
    return NULL;
  struct pollyufc_error error;
  profile->is_valid =
      text ? pollyufc_machine_parse(text, "the profile compiled in", &profile->machine, &error)
           : pollyufc_machine_load(NULL, &profile->machine, &error);
  if (!profile->is_valid)
    pollyufc_warn("%s; running uncapped", error.message);
  profile->hash = hash;
  profile->next = profiles;
  return profiles = profile;
}

const struct pollyufc_machine *pollyufc_state_machine(const char *text) {
  if (pollyufc_state.settings.has_machine)
    return &pollyufc_state.settings.machine;
  uint64_t hash = text ? pollyufc_hash(text, strlen(text)) : 0;
  struct profile *profile = profiles;
  while (profile && profile->hash != hash)
    profile = profile->next;
  if (!profile)
    profile = profile_read(text, hash);
  return profile && profile->is_valid ? &profile->machine : NULL;
}
