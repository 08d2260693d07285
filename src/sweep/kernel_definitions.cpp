#include "src/sweep/kernel_definitions.h"

#include <elf.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>
#include <fstream>

#include "agent/protocol/text.h"
#include "src/sweep/gemm_rules.h"
#include "src/sweep/names.h"
#include "src/sweep/values.h"

namespace labbench {
namespace {

namespace fs = std::filesystem;
using yaml::Node;

std::string arch_of(const fs::path& file) {
  if (!fs::is_regular_file(file)) {
    throw InputError("there is no file " + file.string() + "; build it first");
  }
  Elf64_Ehdr header{};
  std::ifstream(file, std::ios::binary).read(reinterpret_cast<char*>(&header), sizeof header);
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_type != ET_DYN) {
    throw InputError(file.string() + " is not a Linux shared library; build it with -shared -fPIC");
  }
  if (header.e_machine == EM_X86_64) return "x86_64";
  if (header.e_machine == EM_AARCH64) return "aarch64";
  throw InputError(file.string() + " is built for neither x86_64 nor aarch64");
}

// Empty for a `previous` that there is not yet.
std::optional<std::string> pick_build(const std::string& version, const std::string& name,
                                      const std::string& current, const Shelf& shelf) {
  if (version == "current") return current;
  std::vector<std::string> kept = shelf.history(name);
  std::erase(kept, current);
  if (version == "previous") {
    const auto sound = std::find_if(kept.rbegin(), kept.rend(), [&](const std::string& hash) {
      return !fs::exists(shelf.failure_mark(hash));
    });
    return sound == kept.rend() ? std::nullopt : std::optional(*sound);
  }
  kept.push_back(current);
  for (std::string& hash : kept) {
    if (version.size() >= 6 && hash.starts_with(version)) return hash;
    hash.resize(8);
  }
  throw InputError(fmt::format(
      "version cannot be {}; it must be current, previous, or the hash of a kept build of {}: {}",
      in_quotes(version), name, fmt::join(kept, ", ")));
}

std::vector<CandidateLibrary> read_libraries(const Node& node, const Node* version,
                                             const fs::path& folder, Shelf& shelf) {
  std::vector<std::pair<const Node*, const Node*>> files;  // and the architecture that is claimed
  if (node.kind == Node::Kind::map) {
    node.allow_only({"x86_64", "aarch64"}, "as an architecture");
    for (const auto& [arch, file] : node.members) files.emplace_back(file.get(), arch.get());
  } else {
    for (const Node* file : node.one_or_many()) files.emplace_back(file, nullptr);
  }
  if (files.empty()) node.refuse("library names no file");
  std::map<std::string, std::optional<CandidateLibrary>> by_arch;
  for (const auto& [file, claimed] : files) {
    const std::string name = fs::path(file->scalar("library")).lexically_normal();
    const fs::path path = folder / file->read_with("library", read_path);
    const std::string arch = file->read_with("library", [&](auto&) { return arch_of(path); });
    if (claimed != nullptr && claimed->text != arch) file->refuse(name + " is built for " + arch);
    if (by_arch.contains(arch)) file->refuse("this is a second library for " + arch);
    std::optional<std::string> hash = shelf.see(name, path);
    if (version != nullptr) {
      hash = version->read_with("version", [&](std::string_view text) {
        return pick_build(squeezed(text), name, *hash, shelf);
      });
    }
    by_arch[arch] = hash ? std::optional(CandidateLibrary{arch, name, *hash}) : std::nullopt;
  }
  std::vector<CandidateLibrary> libraries;
  for (const auto& [arch, library] : by_arch) {
    if (library) libraries.push_back(*library);
  }
  return libraries;
}

std::string read_options(const Node& node) {
  if (node.kind != Node::Kind::map) return node.scalar("options");
  std::vector<std::string> pairs;
  for (const auto& [key, value] : node.members) {
    pairs.push_back(key->text + "=" + value->scalar("an option"));
  }
  std::ranges::sort(pairs);
  return fmt::format("{}", fmt::join(pairs, " "));
}

KernelDefinition read_definition(const Node& settings, const fs::path& folder, Shelf& shelf) {
  if (const Node* builtin = settings.find("builtin")) {
    settings.allow_only({"builtin"}, "for a built-in kernel");
    return {builtin->read_with("builtin", [](std::string_view text) {
      return read_choice("kernel", text, builtin_kernel_names());
    })};
  }
  settings.allow_only({"builtin", "library", "api", "symbol", "options", "version"},
                      "for a kernel");
  const Node* library = settings.find("library");
  if (library == nullptr) {
    settings.refuse("say which kernel this is, like `{builtin: dense}` or `{library: libmine.so}`");
  }
  CandidateSpec candidate{read_libraries(*library, settings.find("version"), folder, shelf),
                          "labbench_prepare"};
  if (const Node* symbol = settings.find("symbol")) {
    candidate.symbol = symbol->read_with(
        "symbol", [](std::string_view text) { return read_name("symbol", text); });
  }
  if (const Node* api = settings.find("api")) {
    const std::string name = api->read_with("api", [](std::string_view text) {
      return read_choice("api", text, {"cuda", "opencl"});
    });
    candidate.api = name == "cuda" ? kernels::Api::cuda : kernels::Api::opencl;
  }
  if (const Node* options = settings.find("options")) candidate.options = read_options(*options);
  return {.candidate = std::move(candidate)};
}

}  // namespace

std::map<std::string, KernelDefinition> read_kernel_definitions(const Node& root,
                                                                const fs::path& folder,
                                                                Shelf& shelf) {
  std::map<std::string, KernelDefinition> definitions;
  const Node* section = root.find("kernels");
  if (section == nullptr) return definitions;
  for (const auto& [name, settings] :
       read_named_entries(*section, "kernel", builtin_kernel_names())) {
    definitions[name] = read_definition(*settings, folder, shelf);
  }
  return definitions;
}

}  // namespace labbench
