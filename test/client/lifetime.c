// The plugin tells the library before the program adds a filter or skips its destructors. So the
// filter may forbid every call, also in a container, and the trace counts every execution.
//
// REQUIRES: plugin
// UNSUPPORTED: sanitizer
// RUN: %ufc_clang -O2 -D_GNU_SOURCE -I%source/runtime/include -c %s -o %t.o
// RUN: %host_cc %t.o %link_runtime -o %t && %host_cc -DWATCH %s -o %t.watch
// DEFINE: %{run} = rm -f %t.json* && %on_mock POLLYUFC_TRACE=%t.json timeout -s KILL 100 %t
// DEFINE: %{has} = %events %t.json | grep
//
// RUN: %make_mock && for way in prctl seccomp strict clock; do %{run} $way && %on_mock %t.watch && \
// RUN:   %{has} complete=false && %{has} 'total "outer" count=1 ' || exit 1; done
// RUN: %{run} container && %on_mock %t.watch
//
// RUN: for way in _exit exec; do %{run} $way && %{has} complete=true && \
// RUN:   %{has} 'total "short" count=100000 ' || exit 1; done
//
// The program goes on after a failed exec, a vfork, or a question to seccomp.
//
// RUN: %{run} on && %{has} complete=true && %{has} 'total "short" count=200000 '
//
// A module with only such calls needs no runtime.
//
// RUN: echo 'void _exit(int); int main() { _exit(0); }' > %t.c
// RUN: %ufc_clang -O2 %t.c -o %t.alone && %t.alone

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

static void regions_run(void) {
  for (int i = 0; i < 100000; i++)
    pollyufc_region_end(pollyufc_region_begin("short", 100, 0, 1));
}

/* Allows exit, and gives `otherwise` to all other calls. */
static long filter_add(const char *way, unsigned otherwise) {
  struct sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
      BPF_STMT(BPF_RET | BPF_K, otherwise),
  };
  struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
    return 1;
  if (strcmp(way, "clock") == 0)
    return prctl(PR_SET_TSC, PR_TSC_SIGSEGV);
  if (strcmp(way, "strict") == 0)
    return prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT);
  if (strcmp(way, "seccomp") == 0)
    return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &filter);
  return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}

/* Strict mode also forbids the clock, and exit_group. */
static int filtered_run(const char *way) {
  pollyufc_region outer = pollyufc_region_begin("outer", 1e12, 0, 1);
  limit_await(1200000);
  if (filter_add(way, SECCOMP_RET_KILL_PROCESS))
    return 2;
  regions_run();
  pollyufc_region_end(outer);
  return strcmp(way, "strict") == 0 ? (int)syscall(SYS_exit, 0) : 0;
}

int main(int argc, char **argv) {
  const char *way = argv[argc - 1];
  if (strcmp(way, "container") == 0)
    return filter_add("prctl", SECCOMP_RET_ALLOW) || execl(argv[0], argv[0], "prctl", NULL);
  if (strstr("prctl seccomp strict clock", way))
    return filtered_run(way);
  regions_run();
  if (strcmp(way, "_exit") == 0)
    _exit(0);
  if (strcmp(way, "exec") == 0)
    return execlp("true", "true", NULL);
  execl("/", "/", NULL);
  if (vfork() == 0) /* NOLINT(*-unsafe-functions,*.vfork): as programs do. */
    _exit(0);
  prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, NULL);
  regions_run();
  return 0;
}
#endif
