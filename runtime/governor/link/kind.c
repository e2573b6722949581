/* The names of the back ends. */
#include "governor/link/link.h"

#include <string.h>

static const char *const names[] = {
    [POLLYUFC_BACKEND_AUTO] = "auto",         [POLLYUFC_BACKEND_SYSFS] = "sysfs",
    [POLLYUFC_BACKEND_MSR] = "msr",           [POLLYUFC_BACKEND_HSMP] = "hsmp",
    [POLLYUFC_BACKEND_SIMULATE] = "simulate", [POLLYUFC_BACKEND_OFF] = "off",
};

const char *pollyufc_backend_kind_name(enum pollyufc_backend_kind kind) {
  return (unsigned)kind <= POLLYUFC_BACKEND_OFF ? names[kind] : "unknown";
}

bool pollyufc_backend_kind_parse(const char *text, enum pollyufc_backend_kind *kind,
                                 struct pollyufc_error *error) {
  if (!text || !*text)
    text = names[POLLYUFC_BACKEND_AUTO];
  for (unsigned i = 0; i <= POLLYUFC_BACKEND_OFF; i++)
    if (strcmp(text, names[i]) == 0) {
      *kind = i;
      return true;
    }
  return pollyufc_fail(error,
                       "unknown back end '%.*s'; the choices are auto, sysfs, msr, hsmp, simulate "
                       "and off",
                       (int)strcspn(text, "\r\n"), text);
}
