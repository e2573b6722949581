/* A SCoP as the tuner sees it: isl objects and plain numbers, nothing of LLVM. Every struct here
 * is a view, and whoever built it keeps all that it points to. */
#ifndef POLLYUFC_TUNING_PROBLEM_H
#define POLLYUFC_TUNING_PROBLEM_H

#include "analysis/nest.h"
#include "model/profile/machine.h"

#include <isl/aff.h>
#include <isl/space.h>
#include <isl/union_map.h>

/* Limits past which a SCoP keeps its order. */
enum { POLLYUFC_TUNING_MAX_STATEMENTS = 64, POLLYUFC_TUNING_MAX_DEPTH = 8 };

/* Arithmetic on data, without that on addresses. */
struct pollyufc_operations {
  unsigned integer;
  unsigned floating;
  unsigned fused;   /* Multiply-adds. */
  unsigned divides; /* And square roots. */
  unsigned calls;
};

/* An array in row-major order, or a scalar if it has no dimensions. */
struct pollyufc_storage {
  unsigned element_bytes;
  unsigned rank;
  isl_pw_aff *lengths[POLLYUFC_MAX_RANK]; /* In the parameters. The first is not used. */
};

struct pollyufc_operand {
  unsigned storage;
  bool is_write;
  isl_map *elements;
  /* Of a read: what lies on the longest way from it to a value that the statement writes. */
  struct pollyufc_operations path;
};

struct pollyufc_body {
  isl_set *domain;
  struct pollyufc_operations operations;
  bool branches;        /* Some of its accesses depend on a test. */
  bool may_reassociate; /* The compile flags let LLVM split its sums among vector lanes. */
  unsigned operand_count;
  const struct pollyufc_operand *operands; /* Reads before writes. */
};

/* What the code is compiled for, which may be less than the machine has. */
struct pollyufc_target {
  unsigned vector_bytes; /* 0 where loops will not be vectorised. */
  unsigned registers;
  bool has_fma;
  unsigned buffer_bytes; /* Of the largest array that may be put on the stack. */
  unsigned threads;      /* 1 unless loops may be divided among threads. */
};

struct pollyufc_problem {
  /* One band member for each loop of the source, which is the statements' iterator at its depth. */
  isl_schedule *original;
  isl_union_map *dependences; /* All of them, those of reductions too. */
  isl_union_map *flow;        /* Those from a write to a read. */
  isl_set *context;           /* Values that the parameters can have. */
  unsigned storage_count;
  const struct pollyufc_storage *storages;
  unsigned body_count;
  const struct pollyufc_body *bodies;
  struct pollyufc_target target;
  const struct pollyufc_machine *machine;
};

#endif
