// Counted quotas end this compile, not the limit of CPU time, and the nest stays in the model.
// RUN: timeout 120 %build_it -O3 -c -o %t.o 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not="limit of CPU" --implicit-check-not=failed
// CHECK: remark: region
#include <stdint.h>
enum { PITCH = 512 };
void best_shift(const uint8_t *restrict cur, const uint8_t *restrict ref, unsigned w, unsigned h,
                uint32_t score[restrict 5][5]) {
  for (int dy = 0; dy < 5; dy++)
    for (int dx = 0; dx < 5; dx++) {
      uint32_t s = 0;
      for (unsigned y = 0; y < (h + 7) / 8; y++)
        for (unsigned x = 0; x < (w + 7) / 8; x++)
          for (int v = 0; v < 8; v++)
            for (int u = 0; u < 8; u++) {
              int d = cur[(y * 8 + v) * PITCH + x * 8 + u] -
                      ref[(y * 8 + v + dy) * PITCH + x * 8 + u + dx];
              s += d * d;
            }
      score[dy][dx] = s;
    }
}
