/* Loops whose traffic depends on their data. */
#ifndef POLLYUFC_TEST_VALIDATION_IRREGULAR_H
#define POLLYUFC_TEST_VALIDATION_IRREGULAR_H

struct matrix {
  int row_count;
  int *starts, *columns;
  double *values;
};

void multiply(const struct matrix *matrix, const double *x, double *y);
void sum_corners(int cell_count, const int *corners, const double *x, const double *y,
                 double *sums);
void push_corners(int cell_count, const int *corners, const double *loads, double *forces);
void smooth_rows(int row_count, int length, double *const *from, double *const *to);
void measure_cells(int cell_count, const int *corners, const double *x, const double *y,
                   double *sizes);
void count_keys(int key_count, const int *keys, int *bins);
void combine_rows(int count, int length, const int *picks, const double *table, double *sums);
void copy_chosen(int count, const int *keys, const double *from, double *to);

#endif
