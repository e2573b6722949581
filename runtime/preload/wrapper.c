/* Brackets each call as the plugin would have, and passes it on. */
#include "client/open_calls.h"
#include "preload/binding.h"

#include <string.h>

/* Fortran adds the length of each option, and perhaps a place for the result. */
enum { HIDDEN_WORDS = 5, PAGE_BYTES = 4096 };

struct pollyufc_open_calls *pollyufc_preload_calls(void) {
  static POLLYUFC_THREAD_LOCAL struct pollyufc_open_calls open;
  return &open;
}

/* A program's own function may have a routine's name and more arguments. So this takes more than
 * the routine has, as far as they lie on a page that is known to be there. */
static size_t stack_word_count(const struct pollyufc_binding *binding, const uint64_t *stack) {
  size_t on_page = (PAGE_BYTES - (uintptr_t)(stack - 1) % PAGE_BYTES) / sizeof *stack - 1;
  size_t needed =
      binding->word_count + (pollyufc_routine_is_fortran(&binding->routine) ? HIDDEN_WORDS : 0);
  needed = needed > POLLYUFC_REGISTER_WORDS ? needed - POLLYUFC_REGISTER_WORDS : 0;
  size_t count = needed > on_page ? needed : on_page;
  return count < POLLYUFC_STACK_WORDS ? count : POLLYUFC_STACK_WORDS;
}

static void call_bracket(struct pollyufc_binding *binding, struct pollyufc_registers *registers,
                         const uint64_t *stack) {
  size_t count = stack_word_count(binding, stack);
  for (size_t i = 0; i + POLLYUFC_REGISTER_WORDS < binding->word_count; i++)
    registers->words[POLLYUFC_REGISTER_WORDS + i] = stack[i];
  struct pollyufc_library_call call = {.callee = &binding->callee,
                                       .site = &binding->site,
                                       .words = registers->words,
                                       .beta = registers->vectors[1][0]};
  pollyufc_library_enter(&call);
  pollyufc_registers_call(binding->definition.address, registers, stack, count);
  call.result = registers->rax;
  pollyufc_library_exit(&call);
}

/* What each thread of an OpenMP team is to call. */
struct team_body {
  uintptr_t function;
  const uint64_t *words; /* Its arguments, after libomp's two. */
  size_t word_count;
  bool has_waits; /* Not if the team is that of a library call, whose work it does. */
};

static void body_run(const struct team_body *body, struct pollyufc_registers *registers,
                     size_t first) {
  size_t i = 0;
  for (; i < body->word_count && first + i < POLLYUFC_REGISTER_WORDS; i++)
    registers->words[first + i] = body->words[i];
  struct pollyufc_open_calls *open = pollyufc_preload_calls();
  bool joins_call = !body->has_waits && !open->work;
  if (joins_call)
    open->work = POLLYUFC_STACK_POSITION();
  pollyufc_wait_end();
  pollyufc_registers_call(body->function, registers, body->words + i, body->word_count - i);
  if (joins_call)
    open->work = 0;
  if (body->has_waits)
    pollyufc_wait_begin(0);
}

static void gomp_body(const struct team_body *body) {
  struct pollyufc_registers registers = {0};
  body_run(body, &registers, 0);
}

static void kmp_body(uint64_t global_thread, uint64_t thread, const struct team_body *body) {
  struct pollyufc_registers registers = {.words = {global_thread, thread}};
  body_run(body, &registers, 2);
}

static bool team_has_waits(void) {
  return !pollyufc_open_calls_hold(pollyufc_preload_calls()->work, POLLYUFC_STACK_POSITION());
}

/* (function, data, ...) */
static void gomp_fork(const struct pollyufc_binding *binding, struct pollyufc_registers *registers,
                      const uint64_t *stack) {
  uint64_t data = registers->words[1];
  struct team_body body = {registers->words[0], &data, 1, team_has_waits()};
  registers->words[0] = (uintptr_t)gomp_body;
  registers->words[1] = (uintptr_t)&body;
  pollyufc_registers_call(binding->definition.address, registers, stack,
                          stack_word_count(binding, stack));
  pollyufc_wait_end();
}

/* (place, count, function, words...) */
static void kmp_fork(uintptr_t target, struct pollyufc_registers *registers,
                     const uint64_t *stack) {
  enum { FIRST = 3, IN_REGISTERS = POLLYUFC_REGISTER_WORDS - FIRST };
  size_t count = (uint32_t)registers->words[1];
  uint64_t words[count + 1];
  for (size_t i = 0; i < count; i++)
    words[i] = i < IN_REGISTERS ? registers->words[FIRST + i] : stack[i - IN_REGISTERS];
  struct team_body body = {registers->words[2], words, count, team_has_waits()};
  registers->words[1] = 1;
  registers->words[2] = (uintptr_t)kmp_body;
  registers->words[FIRST] = (uintptr_t)&body;
  pollyufc_registers_call(target, registers, NULL, 0);
  pollyufc_wait_end();
}

void pollyufc_stub_called(struct pollyufc_symbol *symbol, struct pollyufc_registers *registers,
                          const uint64_t *stack) {
  uintptr_t target;
  struct pollyufc_binding *binding = pollyufc_binding_get(symbol, *stack++, &target);
  if (binding ? binding->routine.formula == POLLYUFC_FORMULA_KMP_FORK
              : !strcmp(symbol->name, "__kmpc_fork_call"))
    kmp_fork(target, registers, stack);
  else if (!binding)
    pollyufc_registers_call(target, registers, stack, POLLYUFC_STACK_WORDS);
  else if (binding->routine.formula == POLLYUFC_FORMULA_GOMP_FORK)
    gomp_fork(binding, registers, stack);
  else
    call_bracket(binding, registers, stack);
}
