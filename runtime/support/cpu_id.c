#include "support/cpu_id.h"

#include "support/sysfs.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

static unsigned alias_field(const char *alias, const char *key) {
  char digits[5] = "";
  const char *start = strstr(alias, key);
  if (start)
    pollyufc_text_copy(digits, sizeof digits, start + strlen(key));
  return strtoul(digits, NULL, 16);
}

/* As in cpu:type:x86,ven0000fam0006mod00AD:feature:,0000,009F. That last one is a hypervisor's. */
struct pollyufc_cpu_id pollyufc_cpu_id_read(const char *root) {
  char alias[2048] = "";
  pollyufc_sysfs_read(alias, sizeof alias, "%s/devices/system/cpu/modalias", root);
  return (struct pollyufc_cpu_id){alias_field(alias, "ven"), alias_field(alias, "fam"),
                                  alias_field(alias, "mod"), strstr(alias, ",009F") != NULL};
}
