/* Families of CPUs: those that share one of LLVM's scheduling models. */
#ifndef POLLYUFC_MODEL_CORE_FAMILY_H
#define POLLYUFC_MODEL_CORE_FAMILY_H

enum { POLLYUFC_CORE_FAMILIES = 14 };

/* The number of the family of a CPU, by LLVM's name for it, or -1. */
int pollyufc_core_family_find(const char *cpu);

/* LLVM's name for the first CPU of a family. */
const char *pollyufc_core_family_name(unsigned family);

#endif
