/* Asks for a cap, as a program or as a module. */
#include "client/link.h"

__attribute__((visibility("default"))) bool guest_ask(void) {
  struct pollyufc_error error;
  bool is_open = pollyufc_link_open(POLLYUFC_BACKEND_AUTO, 1200000, 2400000, &error);
  pollyufc_link_request(1200000);
  return is_open;
}

#ifdef GUEST_MAIN
int main(void) { return !guest_ask() || getchar() != '\n'; }
#endif
