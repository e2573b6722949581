/* The softmax of each row, at the shapes of the scores in attention.c. */
#include "models.h"

#include <math.h>

#ifndef ROWS
#define ROWS BY_SIZE(12, 96, 768, BY_TRANSFORMER(24576, 12288, 16384))
#endif
#ifndef COLUMNS
#define COLUMNS BY_SIZE(20, 80, 256, BY_TRANSFORMER(512, 1024, 512))
#endif
SIZE(rows, ROWS);
SIZE(columns, COLUMNS);

KERNEL void kernel_softmax(SIZES(int rows, int columns) float X[rows][columns],
                           float Y[rows][columns]) {
  float top, total;
#pragma scop
  for (int i = 0; i < rows; i++) {
    top = X[i][0];
    for (int j = 0; j < columns; j++)
      top = X[i][j] > top ? X[i][j] : top;
    total = 0;
    for (int j = 0; j < columns; j++) {
      Y[i][j] = expf(X[i][j] - top);
      total += Y[i][j];
    }
    for (int j = 0; j < columns; j++)
      Y[i][j] /= total;
  }
#pragma endscop
}

void harness_case(void) {
  void *X = harness_center(FLOATS(rows, columns));
  void *Y = FLOATS(rows, columns);
  RUN(kernel_softmax(SIZES(rows, columns) X, Y));
  OUTPUT(Y);
}
