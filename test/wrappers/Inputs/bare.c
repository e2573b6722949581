/* A program with one region and without libc. It exits with 0. */
static volatile long count = 1 << 20;
static int table[1 << 20];

// NOLINTNEXTLINE(bugprone-reserved-identifier): the linker's entry point.
__attribute__((force_align_arg_pointer)) void _start(void) {
  long n = count;
  for (long i = 0; i < n; i++)
    table[i] = table[i] * 3 + (int)i;
  __asm__ volatile("syscall" : : "a"(60), "D"(table[n - 1] != n - 1));
}
