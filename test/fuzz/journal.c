/* Any bytes are refused with a reason, or give a journal that reads back the same once written. */
#include "governor/journal.h"
#include "fuzz.h"
#include "support/hash.h"

#include <inttypes.h>

static void bytes_check(const char *bytes, size_t count) {
  static struct pollyufc_journal journal;
  static char first[POLLYUFC_JOURNAL_MAX_BYTES], second[POLLYUFC_JOURNAL_MAX_BYTES];
  struct pollyufc_error error = {""};
  if (pollyufc_journal_parse(bytes, count, &journal, &error) != POLLYUFC_JOURNAL_SOUND) {
    expect(*error.message && !strchr(error.message, '\n'), "a reason in one line");
    return;
  }
  size_t length = pollyufc_journal_format(&journal, first);
  expect(pollyufc_journal_parse(first, length, &journal, &error) == POLLYUFC_JOURNAL_SOUND,
         "what was written to be sound");
  expect(pollyufc_journal_format(&journal, second) == length && strcmp(first, second) == 0,
         "the same journal again");
}

/* The input is tried with a seal as well, since no mutation would get past the checksum. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count) {
  bytes_check((const char *)bytes, count);
  char *sealed = malloc(count + 32);
  expect(sealed, "memory");
  memcpy(sealed, bytes, count);
  count += sprintf(sealed + count, "end %016" PRIx64 "\n", pollyufc_hash(sealed, count));
  bytes_check(sealed, count);
  free(sealed);
  return 0;
}
