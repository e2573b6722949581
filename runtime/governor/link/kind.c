/* The names of the back ends. */
#include "governor/link/link.h"

#include <string.h>
#include <strings.h>

static const char *const names[] = {
    [POLLYUFC_BACKEND_AUTO] = "auto",         [POLLYUFC_BACKEND_SYSFS] = "sysfs",
    [POLLYUFC_BACKEND_MSR] = "msr",           [POLLYUFC_BACKEND_HSMP] = "hsmp",
    [POLLYUFC_BACKEND_SIMULATE] = "simulate", [POLLYUFC_BACKEND_OFF] = "off",
};

const char *pollyufc_backend_kind_name(enum pollyufc_backend_kind kind) {
  return (unsigned)kind <= POLLYUFC_BACKEND_OFF ? names[kind] : "unknown";
}

/* In any letter case, and with any spaces around it. */
static bool text_is_name(const char *text, const char *name) {
  static const char spaces[] = " \t\r\n";
  text += strspn(text, spaces);
  size_t length = strlen(name);
  return strncasecmp(text, name, length) == 0 && !text[length + strspn(text + length, spaces)];
}

bool pollyufc_backend_kind_parse(const char *text, enum pollyufc_backend_kind *kind,
                                 struct pollyufc_error *error) {
  if (!text || !*text)
    text = names[POLLYUFC_BACKEND_AUTO];
  for (unsigned i = 0; i <= POLLYUFC_BACKEND_OFF; i++)
    if (text_is_name(text, names[i])) {
      *kind = i;
      return true;
    }
  return pollyufc_fail(error,
                       "unknown back end '%.*s'; the choices are auto, sysfs, msr, hsmp, simulate "
                       "and off",
                       (int)strcspn(text, "\r\n"), text);
}
