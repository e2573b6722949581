#include "model/traffic/hierarchy.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_LINE_BYTES = 64, MIN_LINE_BYTES = 8, MAX_LINE_BYTES = 4096, MAX_CORES = 65536 };

static const uint64_t max_cache_bytes = UINT64_C(1) << 40;

static bool check_shape(const struct pollyufc_cache *cache, unsigned number, unsigned line_bytes,
                        struct pollyufc_error *error) {
  if (cache->bytes < line_bytes || cache->bytes > max_cache_bytes)
    return pollyufc_fail(error, "L%u has %" PRIu64 " bytes; a cache holds from one line to 1 TiB",
                         number, cache->bytes);
  if (cache->ways == 0)
    return pollyufc_fail(error, "L%u has 0 ways; it needs at least 1", number);
  if (cache->bytes % ((uint64_t)cache->ways * line_bytes) != 0)
    return pollyufc_fail(
        error, "L%u's %" PRIu64 " bytes are not a whole number of sets of %u ways of %u-byte lines",
        number, cache->bytes, cache->ways, line_bytes);
  if (cache->cores == 0 || cache->cores > MAX_CORES)
    return pollyufc_fail(error, "L%u is shared by %u cores; it needs from 1 to %d", number,
                         cache->cores, MAX_CORES);
  return true;
}

static bool check_place(const struct pollyufc_cache *cache, const struct pollyufc_cache *above,
                        unsigned number, struct pollyufc_error *error) {
  if (cache->cores < above->cores)
    return pollyufc_fail(error, "L%u is shared by %u cores, fewer than the %u of L%u above it",
                         number, cache->cores, above->cores, number - 1);
  if (cache->inclusion == POLLYUFC_INCLUSION_INCLUSIVE && cache->bytes < above->bytes)
    return pollyufc_fail(
        error, "L%u has %" PRIu64 " bytes, so it cannot include the %" PRIu64 " of L%u above it",
        number, cache->bytes, above->bytes, number - 1);
  return true;
}

bool pollyufc_hierarchy_check(const struct pollyufc_hierarchy *hierarchy,
                              struct pollyufc_error *error) {
  unsigned line_bytes = hierarchy->line_bytes;
  if (line_bytes < MIN_LINE_BYTES || line_bytes > MAX_LINE_BYTES || (line_bytes & (line_bytes - 1)))
    return pollyufc_fail(error, "a cache line has %u bytes; it needs a power of two from %d to %d",
                         line_bytes, MIN_LINE_BYTES, MAX_LINE_BYTES);
  if (hierarchy->level_count == 0 || hierarchy->level_count > POLLYUFC_MAX_LEVELS)
    return pollyufc_fail(error, "there are %u cache levels; the model takes from 1 to %d",
                         hierarchy->level_count, POLLYUFC_MAX_LEVELS);
  if (hierarchy->levels[0].inclusion == POLLYUFC_INCLUSION_VICTIM)
    return pollyufc_fail(error, "L1 cannot be a victim cache: no level is above it");
  for (unsigned level = 0; level < hierarchy->level_count; level++) {
    const struct pollyufc_cache *cache = &hierarchy->levels[level];
    if (!check_shape(cache, level + 1, line_bytes, error) ||
        (level > 0 && !check_place(cache, cache - 1, level + 1, error)))
      return false;
  }
  return true;
}

static void skip_spaces(const char **text) { *text += strspn(*text, " \t\r\n"); }

static bool take(const char **text, char expected) {
  skip_spaces(text);
  if (**text != expected)
    return false;
  ++*text;
  return true;
}

/* Fails on a number that is missing or above `limit`. */
static bool take_number(const char **text, uint64_t limit, uint64_t *number) {
  skip_spaces(text);
  if (!isdigit((unsigned char)**text))
    return false;
  char *end = NULL;
  *number = strtoull(*text, &end, 10);
  *text = end;
  return *number <= limit;
}

/* Takes K, M or G, with or without B or iB, in either case. All are powers of two. */
static uint64_t take_unit(const char **text) {
  static const char upper[] = "KMG";
  static const char lower[] = "kmg";
  for (unsigned i = 0; upper[i]; i++) {
    if (!take(text, upper[i]) && !take(text, lower[i]))
      continue;
    (void)(take(text, 'i') || take(text, 'I'));
    (void)(take(text, 'B') || take(text, 'b'));
    return UINT64_C(1) << (10 * (i + 1));
  }
  return 1;
}

static bool take_level(const char **text, struct pollyufc_cache *cache) {
  uint64_t count = 0;
  uint64_t ways = 0;
  if (!take_number(text, max_cache_bytes, &count))
    return false;
  uint64_t unit = take_unit(text);
  if (count > max_cache_bytes / unit || !take(text, ':') || !take_number(text, UINT32_MAX, &ways))
    return false;
  *cache = (struct pollyufc_cache){.bytes = count * unit, .ways = (unsigned)ways, .cores = 1};
  return true;
}

bool pollyufc_hierarchy_parse(const char *text, struct pollyufc_hierarchy *hierarchy,
                              struct pollyufc_error *error) {
  *hierarchy = (struct pollyufc_hierarchy){.line_bytes = DEFAULT_LINE_BYTES};
  const char *rest = text;
  bool valid = true;
  do {
    if (hierarchy->level_count == POLLYUFC_MAX_LEVELS)
      return pollyufc_fail(error, "'%s' has more than %d cache levels", text, POLLYUFC_MAX_LEVELS);
    valid = take_level(&rest, &hierarchy->levels[hierarchy->level_count++]);
  } while (valid && take(&rest, ','));
  if (!valid || !take(&rest, '\0'))
    return pollyufc_fail(error, "L%u of '%s' is not SIZE:WAYS up to 1 TiB, as in 32K:8,1M:16",
                         hierarchy->level_count, text);
  return pollyufc_hierarchy_check(hierarchy, error);
}
