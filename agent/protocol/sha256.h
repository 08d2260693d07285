#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace labbench {

// FIPS 180-4. Written here because the agent is cross-compiled from headers alone, and Debian has
// no header-only SHA-256.
class Sha256 {
 public:
  Sha256();
  void add(std::string_view bytes);
  // In hexadecimal. Call it once.
  std::string finish();

 private:
  void compress(const char* block);

  std::array<std::uint32_t, 8> state_;
  std::string partial_block_;
  std::uint64_t length_ = 0;
};

std::string sha256(std::string_view bytes);
std::string file_sha256(const std::filesystem::path& file);

}  // namespace labbench
