#include "agent/protocol/sha256.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <fstream>
#include <functional>
#include <utility>

#include "agent/protocol/descriptor.h"

namespace labbench {
namespace {

constexpr std::size_t kBlock = 64;

// The fractional parts of the square roots and of the cube roots of the first primes.
constexpr std::array<std::uint32_t, 8> kStart{0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,
                                              0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19};
constexpr std::array<std::uint32_t, 64> kRounds{
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2};

}  // namespace

Sha256::Sha256() : state_(kStart) {}

void Sha256::compress(const char* block) {
  using std::rotr;
  std::array<std::uint32_t, 16> words{};
  std::memcpy(words.data(), block, kBlock);
  auto [a, b, c, d, e, f, g, h] = state_;
#pragma GCC unroll 64
  for (std::size_t round = 0; round < kRounds.size(); ++round) {
    std::uint32_t& word = words[round % 16];
    if (round < 16) {
      word = __builtin_bswap32(word);
    } else {
      const std::uint32_t far = words[(round - 15) % 16];
      const std::uint32_t near = words[(round - 2) % 16];
      word += (rotr(far, 7) ^ rotr(far, 18) ^ (far >> 3)) + words[(round - 7) % 16] +
              (rotr(near, 17) ^ rotr(near, 19) ^ (near >> 10));
    }
    const std::uint32_t first =
        h + (rotr(e, 6) ^ rotr(e, 11) ^ rotr(e, 25)) + (g ^ (e & (f ^ g))) + kRounds[round] + word;
    const std::uint32_t second =
        (rotr(a, 2) ^ rotr(a, 13) ^ rotr(a, 22)) + (b ^ ((a ^ b) & (b ^ c)));
    h = std::exchange(g, std::exchange(f, std::exchange(e, d + first)));
    d = std::exchange(c, std::exchange(b, std::exchange(a, first + second)));
  }
  std::ranges::transform(state_, std::array{a, b, c, d, e, f, g, h}, state_.begin(), std::plus());
}

void Sha256::add(std::string_view bytes) {
  length_ += bytes.size();
  if (!partial_block_.empty()) {
    const std::string_view rest = bytes.substr(0, kBlock - partial_block_.size());
    partial_block_ += rest;
    bytes.remove_prefix(rest.size());
    if (partial_block_.size() < kBlock) return;
    compress(partial_block_.data());
  }
  for (; bytes.size() >= kBlock; bytes.remove_prefix(kBlock)) compress(bytes.data());
  partial_block_ = bytes;
}

std::string Sha256::finish() {
  std::string padding(1 + (2 * kBlock - 9 - partial_block_.size()) % kBlock, '\0');
  padding[0] = '\x80';
  for (int shift = 56; shift >= 0; shift -= 8) padding += static_cast<char>(length_ * 8 >> shift);
  add(padding);
  std::string digest;
  for (const std::uint32_t word : state_) {
    for (int shift = 28; shift >= 0; shift -= 4) digest += "0123456789abcdef"[word >> shift & 15];
  }
  return digest;
}

std::string sha256(std::string_view bytes) {
  Sha256 hash;
  hash.add(bytes);
  return hash.finish();
}

std::string file_sha256(const std::filesystem::path& file) {
  std::ifstream input(file, std::ios::binary);
  Sha256 hash;
  std::string chunk(std::size_t{1} << 16, '\0');
  while (input.read(chunk.data(), std::ssize(chunk)).gcount() > 0) {
    hash.add({chunk.data(), static_cast<std::size_t>(input.gcount())});
  }
  if (!input.eof()) throw_errno("cannot read " + file.string());
  return hash.finish();
}

}  // namespace labbench
