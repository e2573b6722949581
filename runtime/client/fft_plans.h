/* FFTW's plans are opaque, so their sizes are noted when they are made. */
#ifndef POLLYUFC_CLIENT_FFT_PLANS_H
#define POLLYUFC_CLIENT_FFT_PLANS_H

#include "model/library/arguments.h"

/* After a call that makes or destroys a plan, or sets the threads of later ones. */
void pollyufc_fft_plans_note(const struct pollyufc_arguments *arguments, uint64_t result);

/* Fills the values of an execute. Returns its threads, or 0 for a plan that was not seen. */
uint32_t pollyufc_fft_plans_read(const struct pollyufc_arguments *arguments,
                                 int64_t values[POLLYUFC_CALL_VALUES]);

#endif
