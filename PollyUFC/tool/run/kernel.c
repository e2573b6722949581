#include "tool/run/kernel.h"

#include "support/clock.h"
#include "tool/support/cli.h"

#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PROBE_BYTES = 16 << 20 };
static const double NOTABLE_SHARE = 0.1;

/* The CPU time that it takes here to fault a byte in and give it back; NAN without memory. */
static double probe_seconds_per_byte(int advice) {
  int64_t start_ns = pollyufc_clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
  char *memory =
      mmap(NULL, PROBE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED)
    return NAN;
  madvise(memory, PROBE_BYTES, advice);
  for (size_t offset = 0; offset < PROBE_BYTES; offset += getpagesize())
    ((volatile char *)memory)[offset] = 1;
  munmap(memory, PROBE_BYTES);
  return (pollyufc_clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns) * 1e-9 / PROBE_BYTES;
}

/* The kernel counts faults but does not time them. Resident memory that the count cannot explain
 * came in huge pages. */
static double faults_estimate_seconds(const struct pollyufc_outcome *outcome) {
  if (outcome->kernel_seconds <= 0)
    return 0;
  double small_bytes = outcome->page_faults * getpagesize();
  double huge_bytes = outcome->peak_resident_bytes - small_bytes;
  double seconds = small_bytes * probe_seconds_per_byte(MADV_NOHUGEPAGE);
  if (huge_bytes > PROBE_BYTES)
    seconds += huge_bytes * probe_seconds_per_byte(MADV_HUGEPAGE);
  return seconds > outcome->kernel_seconds ? outcome->kernel_seconds : seconds;
}

static const char *faults_advise(const struct pollyufc_outcome *outcome, double seconds) {
  if (!(seconds > NOTABLE_SHARE * fmax(1, outcome->cpu_seconds)))
    return NULL;
  return outcome->page_faults * getpagesize() > 2 * outcome->peak_resident_bytes
             ? "reuse buffers, or keep freed memory with MALLOC_TRIM_THRESHOLD_ and "
               "MALLOC_MMAP_THRESHOLD_"
             : "use huge pages, as with GLIBC_TUNABLES=glibc.malloc.hugetlb=1";
}

json_t *pollyufc_kernel_describe(const struct pollyufc_outcome *outcome) {
  double fault_seconds = faults_estimate_seconds(outcome);
  return json_pack("{s:f, s:f, s:I, s:o, s:s?, s:f}", "seconds", outcome->kernel_seconds, "share",
                   outcome->cpu_seconds > 0 ? outcome->kernel_seconds / outcome->cpu_seconds : 0,
                   "page_faults", (json_int_t)outcome->page_faults, "page_fault_seconds",
                   pollyufc_json_figure(fault_seconds), "advice",
                   faults_advise(outcome, fault_seconds), "off_cpu_seconds",
                   fmax(0, outcome->wall_seconds - outcome->cpu_seconds));
}
