/* FNV-1a of 64 bits. The governor's journal stores its values, so it must not change. */
#ifndef POLLYUFC_SUPPORT_HASH_H
#define POLLYUFC_SUPPORT_HASH_H

#include <stddef.h>
#include <stdint.h>

#define POLLYUFC_HASH_START UINT64_C(0xcbf29ce484222325)

static inline uint64_t pollyufc_hash_add(uint64_t hash, const void *bytes, size_t count) {
  for (size_t i = 0; i < count; i++)
    hash = (hash ^ ((const uint8_t *)bytes)[i]) * UINT64_C(0x100000001b3);
  return hash;
}

static inline uint64_t pollyufc_hash(const void *bytes, size_t count) {
  return pollyufc_hash_add(POLLYUFC_HASH_START, bytes, count);
}

#endif
