// For libFuzzer: each input is read as a sweep file and as a claim. Any exception but an InputError
// is a finding.

#include <unistd.h>

#include <cstdint>
#include <fstream>

#include "src/audit/claim_file.h"
#include "src/sweep/sweep_file.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace labbench;
  static const std::string kFile = "input-" + std::to_string(getpid());
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  // With these it could name files outside the fuzzer's folder.
  if (text.find_first_of("/~\\") != std::string::npos) return 0;
  std::ofstream(kFile, std::ios::binary) << text;
  for (const bool is_claim : {false, true}) {
    try {
      is_claim ? static_cast<void>(read_claim_file(kFile))
               : static_cast<void>(read_sweep_file(kFile, {}));
    } catch (const InputError&) {
      continue;
    }
  }
  return 0;
}
