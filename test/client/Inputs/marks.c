/* marks NAME FLOPS BYTES SECONDS COUNT...: runs each marked region COUNT times for SECONDS. */
#include "watch.h"

#include <pollyufc.h>

int main(int argc, char **argv) {
  for (char **words = argv + 1; words + 5 <= argv + argc; words += 5) {
    double flops = strtod(words[1], NULL), bytes = strtod(words[2], NULL);
    double seconds = strtod(words[3], NULL);
    for (long count = strtol(words[4], NULL, 10); count > 0; count--) {
      pollyufc_region region = pollyufc_region_begin(words[0], flops, bytes, 1);
      if (seconds > 0)
        seconds_spin(seconds);
      pollyufc_region_end(region);
    }
  }
  puts("done");
  return 0;
}
