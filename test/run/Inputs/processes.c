/* Runs a region ten times, and then does as its arguments say. */
#include <pollyufc.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv) {
  const char *ending = argc > 1 ? argv[1] : "";
  if (!strcmp(ending, "nobody") && getuid() == 0 && (setgid(65534) || setuid(65534)))
    return 2;
  for (int i = 0; i < 10; i++) {
    pollyufc_region region = pollyufc_region_begin("work\033[31m\xc2\x9b", 1e9, 1e6, 1);
    usleep(2000);
    pollyufc_region_end(region);
  }
  if (!strcmp(ending, "exec"))
    execl(argv[0], argv[0], NULL);
  if (!strcmp(ending, "_exit"))
    _exit(0);
  if (!strcmp(ending, "kill"))
    raise(SIGKILL);
  if (!strcmp(ending, "linger"))
    sleep(1);
  return 0;
}
