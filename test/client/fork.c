// A forked child is capped by itself and has its own trace. A trace is valid after an exec or a
// kill, and says that it is incomplete. It survives a host that reuses its descriptor.
//
// RUN: %host_cc -D_GNU_SOURCE %s %link_runtime -o %t && rm -rf %t.d && mkdir %t.d
// RUN: %make_mock && %on_mock POLLYUFC_TRACE=%t.d/trace %t %t.own 2>&1 | FileCheck %s
// RUN: %events %t.d/trace | grep total | FileCheck %s --check-prefix PARENT
// RUN: %events %t.d/trace.* | grep total | sort | FileCheck %s --check-prefix CHILDREN
// RUN: grep -qx 2700000 %limit && not test -s %t.own
// RUN: %events %t.d/trace* | grep -c complete=false | grep -x 2
// CHECK: limit 1200000
// CHECK-NOT: pollyufc
// PARENT: total "parent" count=2
// PARENT-NOT: total
// CHILDREN: total "before exec" count=1
// CHILDREN-NEXT: total "capped" count=1
// CHILDREN-NEXT: total "killed" count=1
// CHILDREN-NEXT: total "reuses" count=2
// CHILDREN-NOT: total

#include "Inputs/watch.h"

#include <fcntl.h>
#include <pollyufc.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static void region_run(const char *name) {
  pollyufc_region_end(pollyufc_region_begin(name, 1e12, 0, 1));
}

static int is_child(void) {
  pid_t child = fork();
  return child == 0 || waitpid(child, NULL, 0) != child;
}

int main(int argc, char **argv) {
  region_run("parent");
  if (is_child()) {
    pollyufc_region_begin("capped", 1e12, 0, 1);
    limit_await(1200000);
    return 0;
  }
  if (is_child()) {
    region_run("before exec");
    execlp("true", "true", NULL);
  }
  if (is_child()) {
    region_run("killed");
    raise(SIGKILL);
  }
  if (is_child()) {
    region_run("reuses");
    int own = open(argv[argc - 1], O_WRONLY | O_CREAT | O_TRUNC, 0666);
    for (int number = 3; number < 1100; number++)
      dup2(own, number);
    region_run("reuses");
    return 0;
  }
  if (is_child())
    return 0;
  region_run("parent");
  limit_await(2700000);
  return 0;
}
