// Without a device, the library makes no system call once it is loaded: not in a region, and not at
// exit. With one, it stops making them when the program adds a filter, and the limit comes back.
//
// UNSUPPORTED: sanitizer
// RUN: %host_cc -D_GNU_SOURCE %s %link_runtime -o %t && %make_mock && mkdir %t.state
// RUN: %on_broadwell %t all regions && %on_broadwell %t all && %on_mock POLLYUFC_BACKEND=off %t all regions
// RUN: %on_mock %t some regions && %on_mock %t some
// RUN: %on_mock POLLYUFC_TRACE=%t.json %t some capped regions && %events %t.json | grep complete=false
// RUN: %on_mock %t inherited %t sockets regions
// RUN: %host_cc -DWATCH %s -o %t.watch && %on_mock %t.watch

#include "Inputs/watch.h"

#ifdef WATCH
int main(void) { limit_await(2700000); }
#else
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pollyufc.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Gives `action` to the system call `number`, and `otherwise` to all others but exit_group. */
static int filter_add(int number, unsigned action, unsigned otherwise) {
  struct sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, action),
      BPF_STMT(BPF_RET | BPF_K, otherwise),
  };
  struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
         prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}

static int calls_forbid(const char *which) {
  if (strcmp(which, "sockets") == 0)
    return filter_add(SYS_socket, SECCOMP_RET_KILL_PROCESS, SECCOMP_RET_ALLOW);
  return filter_add(strcmp(which, "all") == 0 ? SYS_exit_group : SYS_prctl, SECCOMP_RET_ALLOW,
                    SECCOMP_RET_KILL_PROCESS);
}

int main(int argc, char **argv) {
  if (strcmp(argv[1], "inherited") == 0) /* As in a container. */
    return filter_add(SYS_socket, SECCOMP_RET_ALLOW, SECCOMP_RET_ALLOW) || execv(argv[2], argv + 2);
  pollyufc_region outer = 0;
  if (argc > 3) {
    outer = pollyufc_region_begin("outer", 1e12, 0, 1);
    limit_await(1200000);
  }
  if (calls_forbid(argv[1]))
    return 2;
  for (int i = 0; argc > 2 && i < 1000; i++)
    pollyufc_region_end(pollyufc_region_begin(i % 2 ? "inner" : "outer", 1e12 + i, 0, 1));
  pollyufc_region_end(outer);
  return 0;
}
#endif
