/* The cycles of calls to libm, whose code the compiler does not see. */
#ifndef POLLYUFC_MODEL_CORE_LIBM_H
#define POLLYUFC_MODEL_CORE_LIBM_H

struct pollyufc_call_cost {
  float cycles;  /* Between independent calls. */
  float latency; /* From the argument to the result. */
};

/* Stands for a function whose body is timed apart: only the call and the return are left. */
#define POLLYUFC_EMPTY_FUNCTION "pollyufc.empty"

/* On `cpu`, by LLVM's name for it. A function that is not in the table is taken for a sine. */
struct pollyufc_call_cost pollyufc_libm_cost(const char *cpu, const char *function);

#endif
