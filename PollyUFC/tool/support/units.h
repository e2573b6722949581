/* Figures as a person reads them. */
#ifndef POLLYUFC_TOOL_SUPPORT_UNITS_H
#define POLLYUFC_TOOL_SUPPORT_UNITS_H

/* Returned by value, so that `pollyufc_quantity(...).text` can be an argument of printf. */
struct pollyufc_label {
  char text[40];
};

/* Three digits and an SI prefix, as in "1.25 ms" or "37.8 MB"; "unavailable" if not finite. */
struct pollyufc_label pollyufc_quantity(double value, const char *unit);

/* As in "1.2 GHz". */
struct pollyufc_label pollyufc_frequency(double khz);

/* The same, but "none" for the top of the range. */
struct pollyufc_label pollyufc_cap(double khz, double top_khz);

#endif
