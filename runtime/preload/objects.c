/* dlsym allocates, changes what dlerror says, and waits for a constructor that may be waiting for
 * this thread. So the objects' tables are read here, and dlsym only chooses between definitions
 * that dlopen has brought. */
// NOLINTBEGIN(performance-no-int-to-ptr)
#include "preload/objects.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>

enum { NOT_THE_DEFAULT_VERSION = 0x8000 };

/* The objects that came with the program. They are the first, and every caller sees them. */
static atomic_uint startup_count;

struct object {
  const struct dl_phdr_info *info;
  uintptr_t start, end;
  const Elf64_Dyn *dynamic;
};

static struct object object_read(const struct dl_phdr_info *info) {
  struct object object = {.info = info, .start = UINTPTR_MAX};
  for (const Elf64_Phdr *part = info->dlpi_phdr; part < info->dlpi_phdr + info->dlpi_phnum;
       part++) {
    uintptr_t start = info->dlpi_addr + part->p_vaddr;
    if (part->p_type == PT_DYNAMIC)
      object.dynamic = (const Elf64_Dyn *)start;
    if (part->p_type == PT_LOAD && start < object.start)
      object.start = start;
    if (part->p_type == PT_LOAD && start + part->p_memsz > object.end)
      object.end = start + part->p_memsz;
  }
  return object;
}

static bool object_holds(const struct object *object, uintptr_t address) {
  return address >= object->start && address < object->end;
}

/* The loader has relocated the entry unless the section is read-only. */
static const void *object_table(const struct object *object, Elf64_Sxword tag) {
  for (const Elf64_Dyn *entry = object->dynamic; entry && entry->d_tag != DT_NULL; entry++)
    if (entry->d_tag == tag)
      return (const char *)entry->d_un.d_ptr +
             (object_holds(object, entry->d_un.d_ptr) ? 0 : object->info->dlpi_addr);
  return NULL;
}

/* The symbols among which a name must be: its chain in a GNU hash table, or else all. */
static void object_narrow(const struct object *object, const char *name, uint32_t *first,
                          uint32_t *end) {
  const uint32_t *gnu = object_table(object, DT_GNU_HASH), *old = object_table(object, DT_HASH);
  *first = 0;
  *end = !gnu && old ? old[1] : 0;
  if (!gnu || !gnu[0])
    return;
  uint32_t hash = 5381;
  for (; *name; name++)
    hash = hash * 33 + (unsigned char)*name;
  const uint32_t *buckets = gnu + 4 + 2 * (size_t)gnu[2], *chains = buckets + gnu[0];
  *first = *end = buckets[hash % gnu[0]];
  for (bool is_last = !*first; !is_last; ++*end)
    is_last = chains[*end - gnu[1]] & 1;
}

/* NULL if the object does not define it, or is this library. */
static const Elf64_Sym *object_symbol(const struct object *object, const char *name) {
  const Elf64_Sym *symbols = object_table(object, DT_SYMTAB);
  const Elf64_Half *versions = object_table(object, DT_VERSYM);
  const char *texts = object_table(object, DT_STRTAB);
  if (!symbols || !texts || object_holds(object, (uintptr_t)&startup_count))
    return NULL;
  uint32_t i, end;
  for (object_narrow(object, name, &i, &end); i < end; i++)
    if (symbols[i].st_shndx != SHN_UNDEF && ELF64_ST_BIND(symbols[i].st_info) != STB_LOCAL &&
        !(versions && versions[i] & NOT_THE_DEFAULT_VERSION) &&
        !strcmp(texts + symbols[i].st_name, name))
      return &symbols[i];
  return NULL;
}

static uintptr_t object_address(const struct object *object, const Elf64_Sym *symbol) {
  uintptr_t address = object->info->dlpi_addr + symbol->st_value;
  return ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC ? ((uintptr_t (*)(void))address)()
                                                         : address;
}

struct search {
  const char *name;
  uintptr_t place;
  unsigned object_count;
  bool is_past_us; /* A definition before ours is one that calls on to us. */
  unsigned definition_count;
  bool is_from_startup;
  struct pollyufc_definition found;
};

static int definition_visit(struct dl_phdr_info *info, size_t size, void *data) {
  (void)size;
  struct search *search = data;
  struct object object = object_read(info);
  search->object_count++;
  if (object_holds(&object, search->place)) {
    search->found.callers_start = object.start;
    search->found.callers_end = object.end;
  }
  search->is_past_us |= object_holds(&object, (uintptr_t)&startup_count);
  const Elf64_Sym *symbol = search->is_past_us ? object_symbol(&object, search->name) : NULL;
  if (symbol && !search->definition_count++) {
    search->found.address = object_address(&object, symbol);
    search->is_from_startup = !startup_count || search->object_count <= startup_count;
  }
  return 0;
}

/* The object that dlopen was asked for when it loaded a caller. */
struct root {
  uintptr_t caller;
  unsigned position; /* Of the root so far; 0 until the caller is found. */
  unsigned object_count;
  char path[PATH_MAX / 8];
};

static bool object_needs(const struct object *object, const char *path) {
  const char *texts = object_table(object, DT_STRTAB), *slash = strrchr(path, '/');
  for (const Elf64_Dyn *entry = object->dynamic; texts && entry->d_tag != DT_NULL; entry++)
    if (entry->d_tag == DT_NEEDED && (!strcmp(texts + entry->d_un.d_val, path) ||
                                      (slash && !strcmp(texts + entry->d_un.d_val, slash + 1))))
      return true;
  return false;
}

/* Takes one step: to the caller, or to the first object that needs the root so far. */
static int root_visit(struct dl_phdr_info *info, size_t size, void *data) {
  (void)size;
  struct root *root = data;
  struct object object = object_read(info);
  size_t length = strlen(info->dlpi_name);
  root->object_count++;
  if (root->object_count <= startup_count || length >= sizeof root->path ||
      !(root->position ? root->object_count < root->position && object_needs(&object, root->path)
                       : object_holds(&object, root->caller)))
    return 0;
  memcpy(root->path, info->dlpi_name, length + 1);
  root->position = root->object_count;
  return 1;
}

/* As the loader does: among the global objects, and then among those that came with the caller. */
__attribute__((noinline)) static uintptr_t loader_ask(const char *name, uintptr_t caller) {
  void *address = dlsym(RTLD_NEXT, name);
  struct root root = {.caller = caller};
  while (!address && dl_iterate_phdr(root_visit, &root))
    root.object_count = 0;
  void *handle = root.position ? dlopen(root.path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
  if (handle) {
    address = dlsym(handle, name);
    ((int (*)(void *))pollyufc_definition_find("dlclose", 0).address)(handle);
  }
  dlerror();
  return (uintptr_t)address;
}

/* After a tail call the caller is not the object that named the symbol, and may know none. The
 * first definition then serves. */
struct pollyufc_definition pollyufc_definition_find(const char *name, uintptr_t caller) {
  struct search search = {
      .name = name, .place = caller, .found = {.callers_start = caller, .callers_end = caller + 1}};
  dl_iterate_phdr(definition_visit, &search);
  atomic_compare_exchange_strong(&startup_count, &(unsigned){0}, search.object_count);
  if (search.is_from_startup)
    return (struct pollyufc_definition){search.found.address, 0, UINTPTR_MAX};
  uintptr_t chosen = search.definition_count > 1 ? loader_ask(name, caller) : 0;
  if (chosen)
    search.found.address = chosen;
  return search.found;
}

static int near_visit(struct dl_phdr_info *info, size_t size, void *data) {
  (void)size;
  struct search *search = data;
  struct object object = object_read(info);
  const Elf64_Sym *symbol = !search->place || object_holds(&object, search->place)
                                ? object_symbol(&object, search->name)
                                : NULL;
  if (symbol)
    search->found.address = object_address(&object, symbol);
  return symbol != NULL;
}

uintptr_t pollyufc_definition_near(const char *name, uintptr_t place) {
  struct search search = {.name = name, .place = place};
  dl_iterate_phdr(near_visit, &search);
  return search.found.address;
}
// NOLINTEND(performance-no-int-to-ptr)
