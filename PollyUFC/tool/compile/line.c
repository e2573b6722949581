#include "tool/compile/line.h"

#include "tool/compile/response.h"
#include "tool/compile/words.h"

/* The step after which the driver stops, in order. */
enum step { STEP_PARSE, STEP_COMPILE, STEP_LINK };

/* INPUT_WITH_CPP is preprocessed, but not for the plugin: assembly, and the languages of GPUs. */
enum input { INPUT_SOURCE, INPUT_HEADER, INPUT_WITH_CPP, INPUT_OTHER, INPUT_KINDS };

struct scan {
  struct pollyufc_line line;
  GStrvBuilder *arguments;
  GStrvBuilder *polly_options;
  enum step last_step;
  bool has_input[INPUT_KINDS];
  bool has_language; /* A -x is in force, which makes each input one of `language`. */
  enum input language;
  bool preprocesses;
  bool omits_markers;
  bool polly_parallel;
  bool polly_calls_libomp;
  bool has_openmp;
  bool is_in_config;
};

static unsigned scan_argument(struct scan *scan, char *const *words);

/* Whether the next argument is this option's value. One that is missing here has its value taken
 * for an object file, which matters only on a line that has no other input. */
static bool option_takes_value(const char *option) {
  return g_str_has_prefix(option, "-Xarch_") || g_str_has_prefix(option, "-Xopenmp-target") ||
         g_str_has_prefix(option, "-Xoffload-") || g_str_has_prefix(option, "-Xcuda-") ||
         IS_ONE_OF(option, "-o", "--output", "-x", "--language", "-D", "-U", "-I", "-L", "-l", "-B",
                   "-J", "-T", "-e", "-u", "-z", "-MF", "-MJ", "-MQ", "-MT", "-include",
                   "--include", "-include-pch", "-imacros", "-idirafter", "-iprefix", "-iquote",
                   "-isysroot", "-isystem", "-isystem-after", "-cxx-isystem", "-stdlib++-isystem",
                   "-ivfsoverlay", "-iwithprefix", "-iwithprefixbefore", "-mllvm", "-mmlir",
                   "-module-dir", "-fintrinsic-modules-path", "-resource-dir", "-rpath", "-target",
                   "-dumpdir", "-working-directory", "-serialize-diagnostics",
                   "--serialize-diagnostics", "--config", "--param", "--sysroot", "-Xanalyzer",
                   "-Xassembler", "-Xclang", "-Xflang", "-Xlinker", "--for-linker",
                   "-Xpreprocessor");
}

static enum input input_of_language(const char *language) {
  if (g_str_has_suffix(language, "-header"))
    return INPUT_HEADER;
  if (IS_ONE_OF(language, "assembler-with-cpp", "cuda", "hip"))
    return INPUT_WITH_CPP;
  return g_str_equal(language, "assembler") ? INPUT_OTHER : INPUT_SOURCE;
}

static enum input input_of_path(const char *path) {
  const char *dot = strrchr(path, '.');
  if (g_str_equal(path, "-"))
    return INPUT_SOURCE;
  if (!dot)
    return INPUT_OTHER;
  if (IS_ONE_OF(dot, ".S", ".cu", ".hip"))
    return INPUT_WITH_CPP;
  g_autofree char *extension = g_ascii_strdown(dot + 1, -1);
  if (IS_ONE_OF(extension, "h", "hh", "hpp", "hxx"))
    return INPUT_HEADER;
  if (IS_ONE_OF(extension, "c", "i", "cc", "cp", "cpp", "cxx", "c++", "ii", "ccm", "cppm", "cxxm",
                "c++m", "iim", "pcm", "m", "mm", "ll", "bc", "f", "for", "fpp", "f77", "f90", "f95",
                "f03", "f08", "f18"))
    return INPUT_SOURCE;
  return INPUT_OTHER;
}

static void scan_input(struct scan *scan, const char *path) {
  scan->has_input[scan->has_language ? scan->language : input_of_path(path)] = true;
  pollyufc_platform_scan_linker_word(&scan->line.platform, path);
}

/* The linker's own response file is not read, so it may hold --gc-sections. */
static void scan_linker_word(struct scan *scan, const char *word) {
  scan->has_input[INPUT_OTHER] = true;
  if (IS_ONE_OF(word, "-r", "-i", "-Ur", "--relocatable"))
    scan->last_step = MIN(scan->last_step, STEP_COMPILE);
  scan->line.collects_sections |= IS_ONE_OF(word, "--gc-sections", "-gc-sections") || *word == '@';
  pollyufc_platform_scan_linker_word(&scan->line.platform, word);
}

static void scan_linker_list(struct scan *scan, const char *list) {
  g_auto(GStrv) words = g_strsplit(list, ",", -1);
  for (char **word = words; *word; word++)
    scan_linker_word(scan, *word);
}

/* The compiler reads a configuration file itself, so its words are only looked at. */
static void scan_config(struct scan *scan, const char *path) {
  g_auto(GStrv) words = pollyufc_response_read_config(path);
  scan->is_in_config = true;
  for (char **word = words; *word;)
    word += scan_argument(scan, word);
  scan->is_in_config = false;
}

static void text_replace(char **text, const char *value) {
  g_free(*text);
  *text = g_strdup(value);
}

/* An option and its value, written apart or joined. */
static void scan_pair(struct scan *scan, const char *option, const char *value) {
  pollyufc_platform_scan_pair(&scan->line.platform, option, value);
  if (IS_ONE_OF(option, "-x", "--language")) {
    scan->has_language = !g_str_equal(value, "none");
    scan->language = input_of_language(value);
  } else if (IS_ONE_OF(option, "-Xlinker", "--for-linker")) {
    scan_linker_word(scan, value);
  } else if (IS_ONE_OF(option, "-o", "--output")) {
    text_replace(&scan->line.output, value);
  } else if (g_str_equal(option, "--config") && !scan->is_in_config) {
    scan_config(scan, value);
  } else if (g_str_equal(option, "-fuse-ld")) {
    g_autofree char *name = g_strconcat(strchr(value, '/') ? "" : "ld.", value, NULL);
    text_replace(&scan->line.linker, name);
  } else if (g_str_equal(option, "--ld-path")) {
    text_replace(&scan->line.linker_path, value);
  } else if (g_str_equal(option, "-fopenmp")) {
    scan->has_openmp = true;
  } else if (g_str_equal(option, "-l")) {
    scan->has_input[INPUT_OTHER] = true;
    scan->has_openmp |= IS_ONE_OF(value, "gomp", "omp", "iomp5");
  }
}

/* An option such as -lm or --target=TRIPLE. */
static void scan_joined(struct scan *scan, const char *word) {
  bool is_short = word[1] == 'x' || word[1] == 'l' || word[1] == 'o';
  size_t length = is_short ? 2 : strcspn(word, "=");
  g_autofree char *option = g_strndup(word, length);
  if (word[length])
    scan_pair(scan, option, word + length + !is_short);
}

static void scan_flag(struct scan *scan, const char *flag) {
  pollyufc_platform_scan_flag(&scan->line.platform, flag);
  scan->preprocesses |= IS_ONE_OF(flag, "-E", "--preprocess");
  scan->omits_markers |= IS_ONE_OF(flag, "-P", "--no-line-commands", "-dM", "-M", "-MM", "-###");
  if (IS_ONE_OF(flag, "-E", "--preprocess", "-M", "-MM", "--dependencies", "--user-dependencies",
                "-fsyntax-only", "--analyze", "-emit-ast", "--precompile", "-module-file-info",
                "-verify-pch", "-extract-api", "--driver-mode=cpp"))
    scan->last_step = STEP_PARSE;
  else if (IS_ONE_OF(flag, "-c", "--compile", "-S", "--assemble", "-r", "--emit-static-lib",
                     "--offload-device-only", "--cuda-device-only"))
    scan->last_step = MIN(scan->last_step, STEP_COMPILE);
  else if (IS_ONE_OF(flag, "-fopenmp", "-fno-openmp"))
    scan->has_openmp = g_str_equal(flag, "-fopenmp");
  else if (IS_ONE_OF(flag, "-flto", "-fno-lto") || g_str_has_prefix(flag, "-flto="))
    scan->line.has_lto = !g_str_equal(flag, "-fno-lto");
  else if (g_str_has_prefix(flag, "-Wl,"))
    scan_linker_list(scan, word_after(flag, "-Wl,"));
  else
    scan_joined(scan, flag);
}

/* The value of the -mllvm at `words`, in any of its spellings, and how many words that takes. */
static const char *llvm_option_at(char *const *words, unsigned *count) {
  if (g_str_has_prefix(words[0], "-mllvm=")) {
    *count = 1;
    return word_after(words[0], "-mllvm=");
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
  if (!scan->is_in_config)
    g_strv_builder_add(scan->polly_options, option);
  scan->polly_parallel |=
      IS_ONE_OF(name, "polly-parallel", "polly-parallel=true", "polly-parallel=1");
  scan->polly_calls_libomp |= g_str_equal(name, "polly-omp-backend=LLVM");
  scan->line.writes_report |= g_str_has_prefix(name, "pollyufc-report=");
  const char *machine = word_after(name, "pollyufc-machine=");
  if (machine)
    text_replace(&scan->line.machine, machine);
  return true;
}

static void scan_keep(struct scan *scan, const char *word) {
  if (!scan->is_in_config)
    g_strv_builder_add(scan->arguments, word);
}

/* The inputs after "--". It is dropped, since the runtime must follow them. */
static void scan_rest(struct scan *scan, char *const *paths) {
  for (; *paths; paths++) {
    bool like_option = (*paths)[0] == '-' && (*paths)[1];
    g_autofree char *path = g_strconcat(like_option ? "./" : "", *paths, NULL);
    scan_input(scan, path);
    scan_keep(scan, path);
  }
}

/* Scans the argument at `words`, and returns how many words it took. An option without its value
 * ends the job early, lest it take the first word that the wrapper adds. */
static unsigned scan_argument(struct scan *scan, char *const *words) {
  unsigned count;
  const char *llvm_option = llvm_option_at(words, &count);
  if (llvm_option && scan_polly_option(scan, llvm_option))
    return count;
  scan_keep(scan, words[0]);
  scan->line.has_tool_folder |=
      g_str_has_prefix(words[0], "-B") || g_str_has_prefix(words[0], "--prefix");
  if (!words[0][0])
    return 1;
  if (words[0][0] != '-' || !words[0][1]) {
    scan_input(scan, words[0]);
  } else if (!option_takes_value(words[0])) {
    scan_flag(scan, words[0]);
  } else if (!words[1]) {
    scan->last_step = STEP_PARSE;
  } else {
    scan_keep(scan, words[1]);
    scan_pair(scan, words[0], words[1]);
    return 2;
  }
  return 1;
}

static const char *scan_openmp_library(const struct scan *scan) {
  if (!scan->polly_parallel || scan->has_openmp)
    return NULL;
  return scan->polly_calls_libomp ? "omp" : "gomp";
}

static struct pollyufc_line scan_end(const struct scan *scan) {
  const bool *has = scan->has_input;
  struct pollyufc_line line = scan->line;
  line.arguments = g_strv_builder_end(scan->arguments);
  line.polly_options = g_strv_builder_end(scan->polly_options);
  line.reads_source = has[INPUT_SOURCE] || has[INPUT_HEADER] || has[INPUT_WITH_CPP];
  line.preprocesses = has[INPUT_SOURCE] && scan->preprocesses && !scan->omits_markers;
  line.optimizes = has[INPUT_SOURCE] && scan->last_step >= STEP_COMPILE;
  line.links = (has[INPUT_SOURCE] || has[INPUT_WITH_CPP] || has[INPUT_OTHER]) &&
               scan->last_step == STEP_LINK;
  line.openmp_library = scan_openmp_library(scan);
  return line;
}

struct pollyufc_line pollyufc_line_parse(char *const *arguments) {
  /* These must come first, and what follows is not for the driver. */
  if (*arguments && IS_ONE_OF(*arguments, "-cc1", "-cc1as", "-fc1"))
    return (struct pollyufc_line){.arguments = g_strdupv((char **)arguments)};
  g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
  g_autoptr(GStrvBuilder) polly_options = g_strv_builder_new();
  struct scan scan = {.arguments = kept, .polly_options = polly_options, .last_step = STEP_LINK};
  while (*arguments && !g_str_equal(*arguments, "--"))
    arguments += scan_argument(&scan, arguments);
  if (*arguments)
    scan_rest(&scan, arguments + 1);
  return scan_end(&scan);
}

void pollyufc_line_clear(struct pollyufc_line *line) {
  g_strfreev(line->arguments);
  g_strfreev(line->polly_options);
  g_free(line->output);
  g_free(line->machine);
  g_free(line->linker);
  g_free(line->linker_path);
}
