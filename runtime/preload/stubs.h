/* What must be written in assembly: a stub for each symbol, and calls with given registers. */
#ifndef POLLYUFC_PRELOAD_STUBS_H
#define POLLYUFC_PRELOAD_STUBS_H

#include <stddef.h>
#include <stdint.h>

enum { POLLYUFC_REGISTER_WORDS = 6, POLLYUFC_STACK_WORDS = 18 };

/* A call's arguments by the System V convention, and afterwards its results. */
struct pollyufc_registers {
  uint64_t vectors[8][2]; /* xmm0 to xmm7 */
  uint64_t rax;
  uint64_t rdx; /* As a result. */
  uint64_t words[POLLYUFC_REGISTER_WORDS + POLLYUFC_STACK_WORDS];
};

/* One for each stub. */
struct pollyufc_symbol {
  struct pollyufc_binding *_Atomic bindings;
  char name[];
};

/* Each stub calls this. `stack` has the return address, and then the arguments that have no
 * register; those are not yet in `registers`. */
__attribute__((visibility("hidden"))) void
pollyufc_stub_called(struct pollyufc_symbol *symbol, struct pollyufc_registers *registers,
                     const uint64_t *stack);

/* Calls `target` with the registers, and `count` words on the stack. */
__attribute__((visibility("hidden"))) void
pollyufc_registers_call(uintptr_t target, struct pollyufc_registers *registers,
                        const uint64_t *stack, size_t count);

/* The symbols of the C library, and then NULL. */
extern __attribute__((visibility("hidden"))) struct pollyufc_symbol *const pollyufc_libc_symbols[];

/* Where a small copy jumps, once it is known. */
extern __attribute__((visibility("hidden"))) uintptr_t pollyufc_next_memcpy, pollyufc_next_memmove,
    pollyufc_next_memset;

#endif
