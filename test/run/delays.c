// The library's own time is no wait, however long it takes. Here each write to the trace is slow.
//
// RUN: %host_cc -O2 %s %link_runtime -o %t && %make_mock
// RUN: %on_broadwell pollyufc run --simulate --json %t | %python %S/Inputs/result.py \
// RUN:   'waiting == 0 and outside * measured["seconds"] > 0.1'

#include <pollyufc.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved. */
ssize_t pwritev(int file, const struct iovec *parts, int count, off_t offset) {
  usleep(10000);
  return syscall(SYS_pwritev, file, parts, count, offset, 0L);
}

int main(void) {
  for (int i = 0; i < 20; i++)
    pollyufc_region_end(pollyufc_region_begin("a", 1e9, 0, 1));
  return 0;
}
