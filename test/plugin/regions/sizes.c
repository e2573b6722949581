// Run-time sizes go by their source names, or by their places without debug information.
// RUN: %ufc_clang -O2 -g -c %s -o %t.o %report
// RUN: %regions line flops needs | FileCheck %s --check-prefix=NAMES
// RUN: %ufc_clang -O2 -c %s -o %t.o %report
// RUN: %regions line needs | FileCheck %s --check-prefix=PLACES
// RUN: %ufc_clang -O2 -g -c %s -o %t.o %report \
// RUN:   -mllvm '-pollyufc-params=count=1001, field.rows=30, field.columns=50, unused=1'
// RUN: %regions flops | FileCheck %s --check-prefix=GIVEN
// RUN: %ufc_clang -O2 -g -c %s -o %t.o %report \
// RUN:   -mllvm -pollyufc-params=count=-5,field.rows=0,field.columns=7
// RUN: %regions flops dram_bytes intensity | FileCheck %s --check-prefix=EMPTY
// RUN: %ufc_clang -O2 -g -c %s -o %t.o %report -mllvm \
// RUN:   -pollyufc-params=count=9223372036854775807,field.rows=9223372036854775807,field.columns=9223372036854775807
// RUN: %regions flops seconds | FileCheck %s --check-prefix=HUGE '--implicit-check-not={{NaN|Inf|=-}}'

// NAMES: halve line=[[@LINE+6]] flops=null needs=["count"]
// PLACES: halve line=null needs=["arg1"]
// GIVEN: halve flops=500{{$}}
// EMPTY: halve flops=0 dram_bytes=0 intensity=0
// HUGE: halve flops={{[1-9]}}
void halve(double *a, int count) {
  for (int i = 0; i < count / 2; i++)
    a[i] *= 0.5;
}

struct field {
  long rows, columns;
  double *cells;
};

// NAMES: shift {{.*}} needs=["field.columns", "field.rows"]
// PLACES: shift line=null needs=["arg0", "arg0.8"]
// GIVEN: shift flops=1500{{$}}
// EMPTY: shift flops=0 dram_bytes=0 intensity=0
// HUGE: shift flops={{[1-9]}}
void shift(const struct field *restrict field) {
  for (long i = 0; i < field->rows; i++)
    for (long j = 0; j < field->columns; j++)
      field->cells[i * field->columns + j] += 1;
}
