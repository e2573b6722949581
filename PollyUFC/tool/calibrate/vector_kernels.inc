/* The kernels for one width of vector. kernels.c includes this once for each width, with
 * VECTOR_BYTES, TARGET and NAME defined. */

typedef double NAME(vector) __attribute__((vector_size(VECTOR_BYTES)));

/* Enough independent chains of multiply-adds to fill two units with a latency of six cycles. */
TARGET static double NAME(flops_run)(void) {
  enum { CHAINS = 12, STEPS = 1 << 16 };
  static volatile double seed = 0.5;
  NAME(vector) zero = {0}, factor = zero + seed, term = zero + seed, chains[CHAINS];
  for (int i = 0; i < CHAINS; i++)
    chains[i] = zero + seed * i;
  for (int step = 0; step < STEPS; step++) {
#pragma GCC unroll 12
    for (int i = 0; i < CHAINS; i++)
      chains[i] = chains[i] * factor + term;
  }
  for (int i = 0; i < CHAINS; i++) {
    volatile NAME(vector) result = chains[i];
    (void)result;
  }
  return 2.0 * CHAINS * STEPS * VECTOR_BYTES / sizeof(double);
}

TARGET static void NAME(load_run)(char *data, size_t bytes) {
  for (volatile NAME(vector) *at = (void *)data, *end = (void *)(data + bytes); at < end; at += 8) {
#pragma GCC unroll 8
    for (int i = 0; i < 8; i++) {
      NAME(vector) value = at[i];
      (void)value;
    }
  }
}

TARGET static void NAME(update_run)(char *data, size_t bytes) {
  for (volatile NAME(vector) *at = (void *)data, *end = (void *)(data + bytes); at < end; at += 8) {
#pragma GCC unroll 8
    for (int i = 0; i < 8; i++)
      at[i] = at[i];
  }
}

static const struct vector_kernels NAME(kernels) = {NAME(flops_run), NAME(load_run),
                                                    NAME(update_run)};

#undef VECTOR_BYTES
#undef TARGET
#undef NAME
