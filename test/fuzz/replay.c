/* Stands in for libFuzzer in an ordinary build. Runs the endpoint on each file named, and on some
 * seeded mutations of it. */
#include "fuzz.h"

enum { MAX_BYTES = 1 << 16, MUTATION_COUNT = 100 };

static void mutations_run(const uint8_t *bytes, size_t count) {
  static uint8_t mutant[MAX_BYTES];
  unsigned seed = 1;
  for (unsigned i = 0; count > 0 && i < MUTATION_COUNT; i++) {
    memcpy(mutant, bytes, count);
    for (unsigned changes = 1 + i % 4; changes > 0; changes--)
      mutant[rand_r(&seed) % count] = rand_r(&seed);
    LLVMFuzzerTestOneInput(mutant, i % 8 ? count : rand_r(&seed) % count);
  }
}

int main(int argc, char **argv) {
  static uint8_t bytes[MAX_BYTES];
  for (int i = 1; i < argc; i++) {
    FILE *file = fopen(argv[i], "rb");
    if (!file) {
      perror(argv[i]);
      return 1;
    }
    size_t count = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    LLVMFuzzerTestOneInput(bytes, count);
    mutations_run(bytes, count);
  }
  return argc < 2;
}
