#include "irregular.h"

void multiply(const struct matrix *matrix, const double *x, double *y) {
  for (int i = 0; i < matrix->row_count; i++) {
    double sum = 0;
    for (int k = matrix->starts[i]; k < matrix->starts[i + 1]; k++)
      sum += matrix->values[k] * x[matrix->columns[k]];
    y[i] = sum;
  }
}

void sum_corners(int cell_count, const int *corners, const double *x, const double *y,
                 double *sums) {
  for (long cell = 0; cell < cell_count; cell++) {
    double sum = 0;
    for (int k = 0; k < 8; k++)
      sum += x[corners[8 * cell + k]] * y[corners[8 * cell + k]];
    sums[cell] = sum;
  }
}

void push_corners(int cell_count, const int *corners, const double *loads, double *forces) {
  for (long cell = 0; cell < cell_count; cell++)
    for (int k = 0; k < 8; k++) {
      int node = corners[8 * cell + k];
      double share = loads[cell] / 8;
      forces[node] += share;
    }
}

void smooth_rows(int row_count, int length, double *const *from, double *const *to) {
  for (int i = 1; i < row_count - 1; i++)
    for (int j = 0; j < length; j++) {
      double *row = to[i];
      double sum = from[i - 1][j] + from[i][j] + from[i + 1][j];
      row[j] = sum / 3;
    }
}

__attribute__((noinline)) static double diagonals(const int *corners, const double *x) {
  double sum = 0;
  for (int k = 0; k < 4; k++)
    sum += x[corners[7 - k]] - x[corners[k]];
  return sum;
}

void measure_cells(int cell_count, const int *corners, const double *x, const double *y,
                   double *sizes) {
  for (long cell = 0; cell < cell_count; cell++) {
    double size = diagonals(corners + 8 * cell, x) * diagonals(corners + 8 * cell, y);
    sizes[cell] = size;
  }
}

void count_keys(int key_count, const int *keys, int *bins) {
  for (int i = 0; i < key_count; i++) {
    int key = keys[i];
    bins[key]++;
  }
}

void combine_rows(int count, int length, const int *picks, const double *table, double *sums) {
  for (int i = 0; i < count; i++) {
    double sum = 0;
    for (long j = 0; j < length; j++)
      sum += table[(long)picks[i] * length + j];
    sums[i] = sum;
  }
}

void copy_chosen(int count, const int *keys, const double *from, double *to) {
  for (int i = 0; i < count; i++)
    if (keys[i] == 0) {
      double value = from[i];
      to[i] = value;
    }
}
