#include "tool/compile/line.h"

#include <string.h>

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define IS_ONE_OF(word, ...) g_strv_contains(WORDS(__VA_ARGS__), word)

/* The step after which the driver stops, in order. */
enum step { STEP_PARSE, STEP_COMPILE, STEP_LINK };

enum input { INPUT_SOURCE, INPUT_HEADER, INPUT_ASSEMBLY_WITH_CPP, INPUT_OTHER, INPUT_KINDS };

struct scan {
  GStrvBuilder *arguments;
  GStrvBuilder *polly_options;
  enum step last_step;
  bool has_input[INPUT_KINDS];
  const char *language; /* Of the last -x, or NULL. */
  bool is_static;
  bool is_32_bit;
  bool polly_parallel;
  bool polly_calls_libomp;
  bool has_openmp;
};

/* Whether the next argument is this option's value. One that is missing here has its value taken
 * for an object file, which matters only on a line that has no other input. */
static bool option_takes_value(const char *option) {
  return g_str_has_prefix(option, "-Xarch_") ||
         IS_ONE_OF(option, "-o", "--output", "-x", "--language", "-D", "-U", "-I", "-L", "-l", "-B",
                   "-J", "-T", "-e", "-u", "-z", "-MF", "-MJ", "-MQ", "-MT", "-include",
                   "-include-pch", "-imacros", "-idirafter", "-iprefix", "-iquote", "-isysroot",
                   "-isystem", "-ivfsoverlay", "-iwithprefix", "-iwithprefixbefore", "-mllvm",
                   "-mmlir", "-module-dir", "-resource-dir", "-rpath", "-target", "-dumpdir",
                   "-working-directory", "-serialize-diagnostics", "--serialize-diagnostics",
                   "--config", "--param", "--sysroot", "-Xanalyzer", "-Xassembler", "-Xclang",
                   "-Xflang", "-Xlinker", "-Xopenmp-target", "-Xpreprocessor");
}

static enum input input_of_language(const char *language) {
  if (g_str_has_suffix(language, "-header"))
    return INPUT_HEADER;
  if (g_str_equal(language, "assembler-with-cpp"))
    return INPUT_ASSEMBLY_WITH_CPP;
  return IS_ONE_OF(language, "assembler", "cuda", "hip") ? INPUT_OTHER : INPUT_SOURCE;
}

static enum input input_of_path(const char *path) {
  const char *dot = strrchr(path, '.');
  if (g_str_equal(path, "-"))
    return INPUT_SOURCE;
  if (!dot)
    return INPUT_OTHER;
  if (g_str_equal(dot, ".S"))
    return INPUT_ASSEMBLY_WITH_CPP;
  g_autofree char *extension = g_ascii_strdown(dot + 1, -1);
  if (IS_ONE_OF(extension, "h", "hh", "hpp", "hxx"))
    return INPUT_HEADER;
  if (IS_ONE_OF(extension, "c", "i", "cc", "cp", "cpp", "cxx", "c++", "ii", "ccm", "cppm", "cxxm",
                "c++m", "pcm", "m", "mm", "ll", "bc", "f", "for", "fpp", "f77", "f90", "f95", "f03",
                "f08", "f18"))
    return INPUT_SOURCE;
  return INPUT_OTHER;
}

static void scan_input(struct scan *scan, const char *path) {
  scan->has_input[scan->language ? input_of_language(scan->language) : input_of_path(path)] = true;
}

static void scan_linker_word(struct scan *scan, const char *word) {
  scan->has_input[INPUT_OTHER] = true;
  if (IS_ONE_OF(word, "-r", "-i", "-Ur", "--relocatable"))
    scan->last_step = MIN(scan->last_step, STEP_COMPILE);
}

static void scan_linker_list(struct scan *scan, const char *list) {
  g_auto(GStrv) words = g_strsplit(list, ",", -1);
  for (char **word = words; *word; word++)
    scan_linker_word(scan, *word);
}

/* An option and its value, written apart or joined. */
static void scan_pair(struct scan *scan, const char *option, const char *value) {
  if (IS_ONE_OF(option, "-x", "--language")) {
    scan->language = g_str_equal(value, "none") ? NULL : value;
  } else if (g_str_equal(option, "-Xlinker")) {
    scan_linker_word(scan, value);
  } else if (g_str_equal(option, "-l")) {
    scan->has_input[INPUT_OTHER] = true;
    scan->has_openmp |= IS_ONE_OF(value, "gomp", "omp", "iomp5");
  }
}

static void scan_flag(struct scan *scan, const char *flag) {
  if (IS_ONE_OF(flag, "-E", "--preprocess", "-M", "-MM", "-fsyntax-only", "--analyze", "-emit-ast",
                "--precompile"))
    scan->last_step = STEP_PARSE;
  else if (IS_ONE_OF(flag, "-c", "--compile", "-S", "--assemble", "-r", "--emit-static-lib"))
    scan->last_step = MIN(scan->last_step, STEP_COMPILE);
  else if (IS_ONE_OF(flag, "-static", "--static", "-static-pie"))
    scan->is_static = true;
  else if (IS_ONE_OF(flag, "-m16", "-m32", "-mx32", "-m64"))
    scan->is_32_bit = !g_str_equal(flag, "-m64");
  else if (IS_ONE_OF(flag, "-fopenmp", "-fno-openmp") || g_str_has_prefix(flag, "-fopenmp="))
    scan->has_openmp = !g_str_equal(flag, "-fno-openmp");
  else if (g_str_has_prefix(flag, "-Wl,"))
    scan_linker_list(scan, flag + strlen("-Wl,"));
  else if (g_str_has_prefix(flag, "--language="))
    scan_pair(scan, "-x", flag + strlen("--language="));
  else if (g_str_has_prefix(flag, "-x"))
    scan_pair(scan, "-x", flag + 2);
  else if (g_str_has_prefix(flag, "-l"))
    scan_pair(scan, "-l", flag + 2);
}

/* The value of the -mllvm at `words`, in any of its spellings, and how many words that takes. */
static const char *llvm_option_at(char *const *words, unsigned *count) {
  if (g_str_has_prefix(words[0], "-mllvm=")) {
    *count = 1;
    return words[0] + strlen("-mllvm=");
  }
  if (g_str_equal(words[0], "-mllvm")) {
    *count = 2;
    return words[1];
  }
  if (IS_ONE_OF(words[0], "-Xclang", "-Xflang") && g_strcmp0(words[1], "-mllvm") == 0 &&
      g_strcmp0(words[2], words[0]) == 0) {
    *count = 4;
    return words[3];
  }
  return NULL;
}

/* Takes `option` if it is the plugin's or Polly's. */
static bool scan_polly_option(struct scan *scan, const char *option) {
  const char *name = option + strspn(option, "-");
  if (name == option || !g_str_has_prefix(name, "polly"))
    return false;
  g_strv_builder_add(scan->polly_options, option);
  scan->polly_parallel |=
      IS_ONE_OF(name, "polly-parallel", "polly-parallel=true", "polly-parallel=1");
  scan->polly_calls_libomp |= g_str_equal(name, "polly-omp-backend=LLVM");
  return true;
}

/* The inputs after "--". It is dropped, since the runtime must follow them. */
static void scan_rest(struct scan *scan, char *const *paths) {
  for (; *paths; paths++) {
    bool like_option = (*paths)[0] == '-' && (*paths)[1];
    g_autofree char *path = g_strconcat(like_option ? "./" : "", *paths, NULL);
    scan_input(scan, *paths);
    g_strv_builder_add(scan->arguments, path);
  }
}

/* Scans the argument at `words`, and returns how many words it took. An option without its value
 * ends the job early, lest it take the first word that the wrapper adds. */
static unsigned scan_argument(struct scan *scan, char *const *words) {
  unsigned count;
  const char *llvm_option = llvm_option_at(words, &count);
  if (llvm_option && scan_polly_option(scan, llvm_option))
    return count;
  g_strv_builder_add(scan->arguments, words[0]);
  if (words[0][0] != '-' || !words[0][1]) {
    scan_input(scan, words[0]);
  } else if (!option_takes_value(words[0])) {
    scan_flag(scan, words[0]);
  } else if (!words[1]) {
    scan->last_step = STEP_PARSE;
  } else {
    scan_pair(scan, words[0], words[1]);
    g_strv_builder_add(scan->arguments, words[1]);
    return 2;
  }
  return 1;
}

static const char *scan_openmp_library(const struct scan *scan) {
  if (!scan->polly_parallel || scan->has_openmp)
    return NULL;
  return scan->polly_calls_libomp ? "omp" : "gomp";
}

/* There is no 32-bit runtime, so such a line gets neither it nor the plugin. */
struct pollyufc_line pollyufc_line_parse(char *const *arguments) {
  g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
  g_autoptr(GStrvBuilder) polly_options = g_strv_builder_new();
  struct scan scan = {.arguments = kept, .polly_options = polly_options, .last_step = STEP_LINK};
  while (*arguments && !g_str_equal(*arguments, "--"))
    arguments += scan_argument(&scan, arguments);
  if (*arguments)
    scan_rest(&scan, arguments + 1);

  const bool *has = scan.has_input;
  bool has_code = has[INPUT_SOURCE] || has[INPUT_ASSEMBLY_WITH_CPP] || has[INPUT_OTHER];
  return (struct pollyufc_line){
      .arguments = g_strv_builder_end(kept),
      .polly_options = g_strv_builder_end(polly_options),
      .reads_source = has[INPUT_SOURCE] || has[INPUT_HEADER] || has[INPUT_ASSEMBLY_WITH_CPP],
      .optimizes = has[INPUT_SOURCE] && scan.last_step >= STEP_COMPILE && !scan.is_32_bit,
      .links = has_code && scan.last_step == STEP_LINK && !scan.is_32_bit,
      .links_statically = scan.is_static,
      .openmp_library = scan_openmp_library(&scan),
  };
}

void pollyufc_line_clear(struct pollyufc_line *line) {
  g_strfreev(line->arguments);
  g_strfreev(line->polly_options);
}
