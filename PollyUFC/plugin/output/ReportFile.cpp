#include "plugin/output/ReportFile.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"

#include <unistd.h>

using namespace llvm;

namespace {

/// The user's command. LLVM tells a pass neither the object's name nor the other sources.
class CommandLine {
public:
  /// A front end that runs apart knows only its own job, with a temporary for its output.
  CommandLine() {
    read(getpid());
    if (Words.size() < 2 || !is_contained({"-cc1", "-fc1"}, StringRef(Words[1])))
      return;
    auto Own = Words;
    read(getppid());
    if (Words.empty() || !sys::path::filename(Words[0]).contains("lang"))
      Words = Own;
  }

  StringRef getOutput() const {
    StringRef Output;
    for (size_t Index = 1; Index < Words.size(); ++Index)
      if (StringRef Word = Words[Index]; Word.consume_front("-o") && !Word.starts_with("bj"))
        Output = Word.empty() && Index + 1 < Words.size() ? Words[++Index] : Word;
    return Output;
  }

  bool namesInOrder(StringRef First, StringRef Second) const {
    auto Find = [&](StringRef Path) {
      return find_if(Words, [&](StringRef Word) { return sys::fs::equivalent(Word, Path); });
    };
    return Find(First) < Find(Second) && Find(Second) != Words.end();
  }

private:
  void read(int Process) {
    Words.clear();
    auto File = MemoryBuffer::getFileAsStream("/proc/" + Twine(Process) + "/cmdline");
    for (StringRef Word : split(File ? (*File)->getBuffer() : "", '\0'))
      if (!Word.empty())
        Words.push_back(StringSaver(Memory).save(Word).begin());
    consumeError(
        cl::ExpansionContext(Memory, cl::TokenizeGNUCommandLine).expandResponseFiles(Words));
  }

  BumpPtrAllocator Memory;
  SmallVector<const char *> Words;
};

std::string makeAbsolute(StringRef Path) {
  SmallString<256> Absolute(Path);
  if (sys::fs::make_absolute(Absolute))
    return Path.str();
  sys::path::remove_dots(Absolute);
  return Absolute.str().str();
}

/// The hash keeps apart sources of one name, and the objects that one source is built into.
std::string choosePathIn(StringRef Folder, StringRef Source) {
  std::string Key = makeAbsolute(Source) + '\0' + makeAbsolute(CommandLine().getOutput());
  SmallString<256> Path(Folder);
  sys::path::append(Path, sys::path::filename(Source) + "-" +
                              utohexstr(uint32_t(xxh3_64bits(Key)), true, 8) + ".json");
  return Path.str().str();
}

json::Object parseObject(StringRef Text) {
  auto Value = expectedToOptional(json::parse(Text));
  return Value && Value->getAsObject() ? std::move(*Value->getAsObject()) : json::Object();
}

void appendNew(json::Array *List, const json::Array *More) {
  if (!List || !More)
    return;
  json::Array Known = *List;
  for (const json::Value &Item : *More)
    if (!is_contained(Known, Item))
      List->push_back(Item);
}

/// The first source of a command starts the file afresh, and the others add to it.
std::string joinEarlier(StringRef Path, StringRef Source, StringRef Text) {
  auto File = MemoryBuffer::getFile(Path);
  json::Object Earlier = parseObject(File ? (*File)->getBuffer() : "");
  std::string EarlierSource = Earlier.getString("source").value_or(Source).str();
  if (EarlierSource == json::fixUTF8(Source) || EarlierSource == Source ||
      sys::fs::equivalent(EarlierSource, Source))
    return Text.str();
  if (!CommandLine().namesInOrder(EarlierSource, Source)) {
    errs() << "pollyufc: the report of " << json::Value(EarlierSource) << " in " << Path
           << " is replaced; a path that ends in '/' keeps one for each source\n";
    return Text.str();
  }
  json::Object Own = parseObject(Text);
  for (StringRef Key : {"regions", "skipped"})
    appendNew(Earlier.getArray(Key), Own.getArray(Key));
  return formatv("{0:1}", json::Value(std::move(Earlier)));
}

/// Another source, a header or an object is kept. A report that was cut short is not, nor is
/// anything else that is named like one.
bool mayReplace(StringRef Path) {
  auto File = MemoryBuffer::getFile(Path);
  StringRef Text = File ? (*File)->getBuffer().ltrim() : "";
  return Text.empty() || Text.starts_with("{") || Path.ends_with_insensitive(".json");
}

Error replace(StringRef Path, StringRef Text) {
  return writeToOutput(Path, [&](raw_ostream &Stream) {
    Stream << Text << "\n";
    return Error::success();
  });
}

Error append(StringRef Path, StringRef Text) {
  std::error_code Failure;
  raw_fd_ostream Stream(Path, Failure, sys::fs::OF_Append);
  if (Failure)
    return createFileError(Path, Failure);
  Stream << Text << "\n";
  Stream.flush();
  Failure = Stream.error();
  Stream.clear_error();
  return Failure ? createFileError(Path, Failure) : Error::success();
}

} // namespace

Error pollyufc::saveReport(StringRef Given, StringRef Source, StringRef Text) {
  if (Given.ends_with("/") || sys::fs::is_directory(Given)) {
    if (std::error_code Failure = sys::fs::create_directories(Given))
      return createFileError(Given, Failure);
    return replace(choosePathIn(Given, Source), Text);
  }
  if (Given == "-" || Given.starts_with("/dev/std") || Given.starts_with("/dev/fd/") ||
      (sys::fs::exists(Given) && !sys::fs::is_regular_file(Given)))
    return append(Given, Text);
  if (sys::fs::equivalent(Given, Source))
    return createStringError("'" + Given + "' is the source");
  if (!mayReplace(Given))
    return createStringError("'" + Given + "' is no report, and would be replaced");
  SmallString<256> Path;
  if (sys::fs::real_path(Given, Path))
    Path = Given;
  return replace(Path, joinEarlier(Path, Source, Text));
}
