#include "tool/compile/platform.h"

#include "tool/compile/words.h"

static void sanitizers_scan(struct pollyufc_platform *platform, const char *list, bool is_on) {
  g_auto(GStrv) names = g_strsplit(list, ",", -1);
  for (char **name = names; *name; name++) {
    if (IS_ONE_OF(*name, "dataflow", "all"))
      platform->traces_data = is_on;
    if (IS_ONE_OF(*name, "realtime", "all"))
      platform->is_realtime = is_on;
    platform->is_kernel |= is_on && g_str_has_prefix(*name, "kernel-");
  }
}

void pollyufc_platform_scan_flag(struct pollyufc_platform *platform, const char *flag) {
  if (IS_ONE_OF(flag, "-static", "--static", "-static-pie"))
    platform->is_static = true;
  else if (IS_ONE_OF(flag, "-m16", "-m32", "-mx32", "-m64"))
    platform->is_32_bit = !g_str_equal(flag, "-m64");
  else if (IS_ONE_OF(flag, "-ffreestanding", "-fhosted"))
    platform->is_freestanding = g_str_equal(flag, "-ffreestanding");
  else if (IS_ONE_OF(flag, "-mkernel", "-mcmodel=kernel"))
    platform->is_kernel = true;
  else if (IS_ONE_OF(flag, "-nostdlib", "--no-standard-libraries"))
    platform->omits_libc = platform->has_own_start = true;
  else if (IS_ONE_OF(flag, "-nodefaultlibs", "-nolibc"))
    platform->omits_libc = true;
  else if (g_str_equal(flag, "-nostartfiles"))
    platform->has_own_start = true;
}

void pollyufc_platform_scan_pair(struct pollyufc_platform *platform, const char *option,
                                 const char *value) {
  if (IS_ONE_OF(option, "-target", "--target"))
    platform->has_other_triple =
        !g_regex_match_simple("^(x86_64|amd64)-(\\w+-)?linux(-gnu)?$", value, G_REGEX_RAW, 0);
  else if (g_str_equal(option, "--sysroot"))
    platform->has_sysroot = !IS_ONE_OF(value, "", "/");
  else if (IS_ONE_OF(option, "-fsanitize", "-fno-sanitize"))
    sanitizers_scan(platform, value, g_str_equal(option, "-fsanitize"));
  else if (IS_ONE_OF(option, "-e", "--entry"))
    platform->has_own_start = true;
  else if (g_str_equal(option, "-l"))
    platform->names_libc |= IS_ONE_OF(value, "c", ":libc.so", ":libc.so.6");
}

void pollyufc_platform_scan_linker_word(struct pollyufc_platform *platform, const char *word) {
  g_autofree char *name = g_path_get_basename(word);
  platform->names_libc |= IS_ONE_OF(name, "-lc", "libc.so", "libc.so.6");
  platform->has_own_start |= IS_ONE_OF(word, "-e", "--entry") || g_str_has_prefix(word, "--entry=");
}

bool pollyufc_platform_is_host(const struct pollyufc_platform *platform) {
  return !platform->has_other_triple && !platform->is_32_bit;
}

/* The runtime needs a libc that has been set up. The dynamic loader does that for a shared one,
 * also on libtool's lines, which say -nostdlib and then -lc. A static one must be started by its
 * own code, and be the one that the runtime's archive was compiled for. */
bool pollyufc_platform_can_link_runtime(const struct pollyufc_platform *platform) {
  if (!pollyufc_platform_is_host(platform) || platform->is_kernel)
    return false;
  if (platform->is_static)
    return !platform->omits_libc && !platform->has_own_start && !platform->has_sysroot;
  return !platform->omits_libc || platform->names_libc;
}

bool pollyufc_platform_can_call_runtime(const struct pollyufc_platform *platform) {
  return pollyufc_platform_can_link_runtime(platform) && !platform->is_freestanding &&
         !platform->traces_data && !platform->is_realtime;
}
