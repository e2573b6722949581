#include <pollyufc.h>
#include <stdio.h>

int main(void) {
  pollyufc_region_end(pollyufc_region_begin("by hand", 1e6, 1e3, 1));
  printf("runtime %s\n", pollyufc_version());
}
