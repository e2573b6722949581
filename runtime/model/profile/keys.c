#include "model/profile/keys.h"

#include "support/assert.h"
#include "support/text.h"

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define AT(field) offsetof(struct pollyufc_machine, field)
#define SIZE(field) sizeof((struct pollyufc_machine *)0)->field

enum { OPTIONAL, REQUIRED };

static const struct pollyufc_key plain_keys[] = {
    {"machine", "name", POLLYUFC_KEY_TEXT, AT(name), REQUIRED, 0, SIZE(name), 1, -1},
    {"machine", "description", POLLYUFC_KEY_TEXT, AT(description), OPTIONAL, 0, SIZE(description),
     1, -1},
    {"machine", "cpu", POLLYUFC_KEY_TEXT, AT(cpu), OPTIONAL, 0, SIZE(cpu), 1, -1},
    {"machine", "cpuid", POLLYUFC_KEY_TEXT, AT(cpuid), OPTIONAL, 0, SIZE(cpuid), 1, -1},
    {"machine", "uncalibrated", POLLYUFC_KEY_FLAG, AT(uncalibrated), OPTIONAL, 0, 1, 1, -1},
    {"machine", "noisy", POLLYUFC_KEY_FLAG, AT(noisy), OPTIONAL, 0, 1, 1, -1},
    {"machine", "simulated", POLLYUFC_KEY_FLAG, AT(simulated), OPTIONAL, 0, 1, 1, -1},
    {"machine", "sockets", POLLYUFC_KEY_COUNT, AT(sockets), OPTIONAL, 1, 64, 1, -1},
    {"machine", "cores", POLLYUFC_KEY_COUNT, AT(cores), REQUIRED, 1, 65536, 1, -1},
    {"machine", "line_bytes", POLLYUFC_KEY_COUNT, AT(hierarchy.line_bytes), REQUIRED, 8, 1024, 1,
     -1},
    {"machine", "last_cache_share", POLLYUFC_KEY_NUMBER, AT(last_cache_share), OPTIONAL, 0.001, 1,
     1, -1},
    {"core", "clock_ghz", POLLYUFC_KEY_NUMBER, AT(clock_hz), REQUIRED, 0.01, 20, 1e9, -1},
    {"core", "instructions_per_cycle", POLLYUFC_KEY_NUMBER, AT(core_limits.instructions_per_cycle),
     OPTIONAL, 0.1, 100, 1, -1},
    {"core", "gather_cycles", POLLYUFC_KEY_NUMBER, AT(core_limits.gather_cycles), OPTIONAL, 0, 1000,
     1, -1},
    {"core", "load_cycles", POLLYUFC_KEY_NUMBER, AT(core_limits.figures[POLLYUFC_LOAD_CYCLES]),
     OPTIONAL, 0.01, 1000, 1, -1},
    {"core", "store_cycles", POLLYUFC_KEY_NUMBER, AT(core_limits.figures[POLLYUFC_STORE_CYCLES]),
     OPTIONAL, 0.01, 1000, 1, -1},
    {"core", "arithmetic_cycles", POLLYUFC_KEY_NUMBER,
     AT(core_limits.figures[POLLYUFC_ARITHMETIC_CYCLES]), OPTIONAL, 0.01, 1000, 1, -1},
    {"core", "shuffle_cycles", POLLYUFC_KEY_NUMBER,
     AT(core_limits.figures[POLLYUFC_SHUFFLE_CYCLES]), OPTIONAL, 0.01, 1000, 1, -1},
    {"core", "divide_cycles", POLLYUFC_KEY_NUMBER, AT(core_limits.figures[POLLYUFC_DIVIDE_CYCLES]),
     OPTIONAL, 0.01, 1000, 1, -1},
    {"core", "vector_divide_cycles", POLLYUFC_KEY_NUMBER,
     AT(core_limits.figures[POLLYUFC_VECTOR_DIVIDE_CYCLES]), OPTIONAL, 0.01, 1000, 1, -1},
    {"core", "arithmetic_latency", POLLYUFC_KEY_NUMBER,
     AT(core_limits.figures[POLLYUFC_ARITHMETIC_LATENCY]), OPTIONAL, 0.01, 1000, 1, -1},
    {"core", "divide_latency", POLLYUFC_KEY_NUMBER,
     AT(core_limits.figures[POLLYUFC_DIVIDE_LATENCY]), OPTIONAL, 0.01, 1000, 1, -1},
    {"core", "core_gflops", POLLYUFC_KEY_NUMBER, AT(core_flops_per_second), REQUIRED, 0.001, 1e5,
     1e9, -1},
    {"core", "socket_gflops", POLLYUFC_KEY_NUMBER, AT(socket_flops_per_second), REQUIRED, 0.001,
     1e8, 1e9, -1},
    {"core", "overlap", POLLYUFC_KEY_NUMBER, AT(overlap), REQUIRED, 0, 1, 1, -1},
    {"uncore", "min_ghz", POLLYUFC_KEY_KHZ, AT(uncore_min_khz), REQUIRED, 0.1, 12.7, 1e6, -1},
    {"uncore", "max_ghz", POLLYUFC_KEY_KHZ, AT(uncore_max_khz), REQUIRED, 0.1, 12.7, 1e6, -1},
    {"uncore", "step_ghz", POLLYUFC_KEY_KHZ, AT(uncore_step_khz), REQUIRED, 0.01, 12.7, 1e6, -1},
    {"uncore", "uncapped_ghz", POLLYUFC_KEY_KHZ, AT(uncapped_khz), OPTIONAL, 0.1, 12.7, 1e6, -1},
    {"uncore", "change_ms", POLLYUFC_KEY_NUMBER, AT(change_seconds), REQUIRED, 0, 1e4, 1e-3, -1},
    {"power", "constant_watts", POLLYUFC_KEY_NUMBER, AT(power.constant_watts), REQUIRED, 0, 1e5, 1,
     -1},
    {"power", "cores_watts", POLLYUFC_KEY_NUMBER, AT(power.cores_watts), REQUIRED, 0, 1e5, 1, -1},
    {"power", "stalled_share", POLLYUFC_KEY_NUMBER, AT(power.stalled_share), OPTIONAL, 0, 1, 1, -1},
    {"power", "uncore_idle_watts", POLLYUFC_KEY_CURVE, AT(power.uncore_idle_watts), REQUIRED, 0,
     1e5, 1, -1},
    {"power", "uncore_busy_watts", POLLYUFC_KEY_CURVE, AT(power.uncore_busy_watts), REQUIRED, 0,
     1e5, 1, -1},
    {"tlb", "entries", POLLYUFC_KEY_COUNT, AT(tlb.entries), OPTIONAL, 8, 1 << 20, 1, -1},
    {"tlb", "miss_ns", POLLYUFC_KEY_NUMBER, AT(tlb.miss_seconds), OPTIONAL, 0, 1e6, 1e-9, -1},
};

/* The next two tables are written for the first level. */
static const struct pollyufc_key cache_keys[] = {
    {"", "size", POLLYUFC_KEY_BYTES, AT(hierarchy.levels[0].bytes), REQUIRED, 8, 0x1p40, 1, 0},
    {"", "ways", POLLYUFC_KEY_COUNT, AT(hierarchy.levels[0].ways), REQUIRED, 1, 1 << 24, 1, 0},
    {"", "cores", POLLYUFC_KEY_COUNT, AT(hierarchy.levels[0].cores), OPTIONAL, 1, 65536, 1, 0},
    {"", "indexing", POLLYUFC_KEY_INDEXING, AT(hierarchy.levels[0].indexing), OPTIONAL, 0, 1, 1, 0},
    {"", "inclusion", POLLYUFC_KEY_INCLUSION, AT(hierarchy.levels[0].inclusion), OPTIONAL, 0, 1, 1,
     0},
};

static const struct pollyufc_key speed_keys[] = {
    {"", "core_gb_per_s", POLLYUFC_KEY_CURVE, AT(speeds[0].core_bytes_per_second), REQUIRED, 0.001,
     1e6, 1e9, 0},
    {"", "socket_gb_per_s", POLLYUFC_KEY_CURVE, AT(speeds[0].socket_bytes_per_second), OPTIONAL,
     0.001, 1e8, 1e9, 0},
    {"", "latency_ns", POLLYUFC_KEY_CURVE, AT(speeds[0].latency_seconds), OPTIONAL, 0, 1e6, 1e-9,
     0},
    {"", "parallel_misses", POLLYUFC_KEY_NUMBER, AT(speeds[0].parallel_misses), OPTIONAL, 0.1, 1000,
     1, 0},
    {"", "overlap", POLLYUFC_KEY_NUMBER, AT(speeds[0].overlap), OPTIONAL, 0, 1, 1, 0},
    {"", "writeback_cost", POLLYUFC_KEY_NUMBER, AT(speeds[0].writeback_cost), OPTIONAL, 0, 10, 1,
     0},
    {"", "socket_writeback_cost", POLLYUFC_KEY_NUMBER, AT(speeds[0].socket_writeback_cost),
     OPTIONAL, 0, 10, 1, 0},
};

const char *pollyufc_level_name(unsigned level) {
  static const char *const names[POLLYUFC_DRAM + 1] = {"L1", "L2", "L3", "L4", "dram"};
  return names[level];
}

enum {
  LEVEL_KEY_COUNT = COUNT_OF(cache_keys) + COUNT_OF(speed_keys),
  KEY_COUNT = COUNT_OF(plain_keys) + POLLYUFC_MAX_LEVELS * LEVEL_KEY_COUNT + COUNT_OF(speed_keys),
};
_Static_assert((int)KEY_COUNT <= (int)POLLYUFC_MAX_CONSTANTS, "each key needs a provenance");

unsigned pollyufc_key_count(void) { return KEY_COUNT; }

static struct pollyufc_key key_at_level(struct pollyufc_key key, unsigned level, size_t stride) {
  key.section = pollyufc_level_name(level);
  key.offset += level * stride;
  key.level = (int)level;
  return key;
}

struct pollyufc_key pollyufc_key_get(unsigned index) {
  if (index < COUNT_OF(plain_keys))
    return plain_keys[index];
  unsigned level = (index - COUNT_OF(plain_keys)) / LEVEL_KEY_COUNT;
  unsigned place = (index - COUNT_OF(plain_keys)) % LEVEL_KEY_COUNT;
  if (level != POLLYUFC_DRAM) {
    if (place < COUNT_OF(cache_keys))
      return key_at_level(cache_keys[place], level, sizeof(struct pollyufc_cache));
    place -= COUNT_OF(cache_keys);
  }
  return key_at_level(speed_keys[place], level, sizeof(struct pollyufc_level_speed));
}

unsigned pollyufc_key_named(const char *section, const char *name) {
  for (unsigned i = 0; i < KEY_COUNT; i++) {
    struct pollyufc_key key = pollyufc_key_get(i);
    if (pollyufc_name_is(name, key.name) && pollyufc_name_is(section, key.section))
      return i;
  }
  return KEY_COUNT;
}

unsigned pollyufc_key_find(const struct pollyufc_machine *machine, const void *field) {
  unsigned index = 0;
  while (index + 1 < KEY_COUNT && (const char *)machine + pollyufc_key_get(index).offset != field)
    index++;
  POLLYUFC_ASSERT((const char *)machine + pollyufc_key_get(index).offset == field);
  return index;
}

bool pollyufc_key_applies(const struct pollyufc_key *key, const struct pollyufc_machine *machine) {
  return key->level < 0 || pollyufc_machine_has_level(machine, (unsigned)key->level);
}

const char *const *pollyufc_key_choices(const struct pollyufc_key *key) {
  static const char *const indexings[] = {"modulo", "hashed"};
  static const char *const inclusions[] = {"inclusive", "victim"};
  return key->type == POLLYUFC_KEY_INDEXING ? indexings : inclusions;
}
