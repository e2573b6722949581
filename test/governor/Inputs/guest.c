/* Enters a long region and stays in it, as a program or as a module. */
#include <pollyufc.h>

#include <stdbool.h>
#include <stdio.h>

__attribute__((visibility("default"))) bool guest_ask(void) {
  pollyufc_region_begin("long", 1e12, 1e13, 1);
  return true;
}

#ifdef GUEST_MAIN
int main(void) { return !guest_ask() || getchar() != '\n'; }
#endif
