/* Marks regions that the compiler cannot see, such as a call to a BLAS library.
 *
 *   pollyufc_region region = pollyufc_region_begin("dgemm", 2.0 * n * n * n, 32.0 * n * n, 1);
 *   cblas_dgemm(...);
 *   pollyufc_region_end(region);
 *
 * Link with -lPollyUFCRuntime; the plugin is not needed. The calls are safe from any thread and in
 * signal handlers, never fail, and leave errno and the floating-point environment as they were.
 *
 * SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
 */
#ifndef POLLYUFC_H
#define POLLYUFC_H

#include <stdint.h>

/* Attributes of a function, for the plugin. The first leaves its loops alone; the second gives its
 * regions one cap, a decimal number of kHz. Other compilers than clang see nothing. */
#ifdef __clang__
#define POLLYUFC_OFF __attribute__((annotate("pollyufc:off")))
#define POLLYUFC_FIXED_CAP(khz) __attribute__((annotate("pollyufc:cap_khz=" POLLYUFC_QUOTE(khz))))
#define POLLYUFC_QUOTE(text) #text
#else
#define POLLYUFC_OFF
#define POLLYUFC_FIXED_CAP(khz)
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Stands for one execution of a region. Any value, 0 too, may be passed to pollyufc_region_end. */
typedef uint64_t pollyufc_region;

/* Starts a region on the calling thread. `flops` and `dram_bytes` (reads plus writes) are the
 * totals of this execution over all the `threads` that share it; 0 threads count as 1. Executions
 * with one name are one region. The name is copied. */
pollyufc_region pollyufc_region_begin(const char *name, double flops, double dram_bytes,
                                      unsigned threads);

/* Ends it, and any region left open inside it. Call it on the thread that began it. */
void pollyufc_region_end(pollyufc_region region);

/* Gives any cap back, ends the trace, and turns the library off: it makes no system call again.
 * The plugin calls it before the program adds a seccomp filter. */
void pollyufc_stop(void);

/* The version of the library, as in "0.1.0". */
const char *pollyufc_version(void);

#ifdef __cplusplus
}

namespace pollyufc {

/* A region that ends with its scope, also when an exception leaves it. */
class scoped_region {
public:
  scoped_region(const char *name, double flops, double dram_bytes, unsigned threads = 1)
      : region(pollyufc_region_begin(name, flops, dram_bytes, threads)) {}
  ~scoped_region() { pollyufc_region_end(region); }
  scoped_region(const scoped_region &) = delete;
  scoped_region &operator=(const scoped_region &) = delete;

private:
  pollyufc_region region;
};

} // namespace pollyufc
#endif

#endif
