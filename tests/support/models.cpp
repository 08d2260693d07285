#include "tests/support/models.h"

#include <cctype>

#include "kernels/matrix/random.h"

namespace labbench::test {
namespace {

template <class Number>
std::string bytes(Number value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

class Gguf {
 public:
  explicit Gguf(std::uint64_t seed) : random_(seed, 0) {}

  static std::string text(const std::string& value) {
    return bytes<std::uint64_t>(value.size()) + value;
  }

  void set(const std::string& key, std::uint32_t type, const std::string& value) {
    settings_ += text(key) + bytes(type) + value;
    ++setting_count_;
  }

  void add_tensor(const std::string& name, const std::vector<std::uint64_t>& shape) {
    std::uint64_t count = 1;
    tensors_ += text(name + ".weight") + bytes(static_cast<std::uint32_t>(shape.size()));
    for (const std::uint64_t extent : shape) {
      tensors_ += bytes(extent);
      count *= extent;
    }
    tensors_ += bytes<std::uint32_t>(0) + bytes<std::uint64_t>(data_.size());
    for (; count > 0; --count) data_ += bytes(static_cast<float>(random_.below(201)) / 1000 - 0.1F);
    ++tensor_count_;
  }

  [[nodiscard]] std::string file() const {
    std::string head = "GGUF" + bytes<std::uint32_t>(3) + bytes(tensor_count_) +
                       bytes(setting_count_) + settings_ + tensors_;
    head.resize((head.size() + 31) / 32 * 32);
    return head + data_;
  }

 private:
  kernels::Random random_;
  std::string settings_;
  std::string tensors_;
  std::string data_;
  std::uint64_t setting_count_ = 0;
  std::uint64_t tensor_count_ = 0;
};

std::string varint(std::uint64_t value) {
  std::string encoded;
  for (; value >= 0x80; value >>= 7) encoded += static_cast<char>(value | 0x80);
  return encoded + static_cast<char>(value);
}

std::string number(int field, std::uint64_t value) { return varint(field << 3) + varint(value); }
std::string nested(int field, const std::string& value) {
  return varint(field << 3 | 2) + varint(value.size()) + value;
}

}  // namespace

std::string tiny_gguf(int layers, std::uint64_t seed) {
  constexpr std::uint32_t kWidth = 128;
  constexpr std::uint64_t kTokens = 96;
  enum : std::uint8_t { u32 = 4, f32 = 6, string = 8, array = 9 };
  Gguf gguf(seed);
  gguf.set("general.architecture", string, Gguf::text("llama"));
  for (const auto& [key, value] : {std::pair{"context_length", 4096U},
                                   {"embedding_length", kWidth},
                                   {"feed_forward_length", kWidth},
                                   {"attention.head_count", 2},
                                   {"block_count", layers}}) {
    gguf.set(std::string("llama.") + key, u32, bytes(value));
  }
  gguf.set("llama.attention.layer_norm_rms_epsilon", f32, bytes(1e-5F));
  gguf.set("tokenizer.ggml.model", string, Gguf::text("llama"));
  std::string tokens =
      Gguf::text("<unk>") + Gguf::text("<s>") + Gguf::text("</s>") + Gguf::text("<0x0A>");
  for (std::uint64_t token = 4; token < kTokens; ++token)
    tokens += Gguf::text("t" + std::to_string(token));
  gguf.set("tokenizer.ggml.tokens", array, bytes<std::uint32_t>(string) + bytes(kTokens) + tokens);
  gguf.add_tensor("token_embd", {kWidth, kTokens});
  gguf.add_tensor("output_norm", {kWidth});
  for (int layer = 0; layer < layers; ++layer) {
    const std::string block = "blk." + std::to_string(layer) + ".";
    for (const char* name : {"attn_norm", "ffn_norm"}) gguf.add_tensor(block + name, {kWidth});
    for (const char* name :
         {"attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_down", "ffn_up"})
      gguf.add_tensor(block + name, {kWidth, kWidth});
  }
  return gguf.file();
}

std::string TinyOnnx::weights() const {
  std::string data;
  for (int at = 0; at < kWidth * kWidth; ++at) data += bytes(weight);
  return data;
}

std::string TinyOnnx::model() const {
  const auto node = [](const std::string& type, const std::string& from, const std::string& to,
                       const std::string& more = "") {
    return nested(1, nested(1, from) + nested(2, to) + nested(4, type) + more);
  };
  std::string dimensions;
  for (const std::string& extent : shape)
    dimensions +=
        nested(1, std::isdigit(extent[0]) != 0 ? number(1, std::stoi(extent)) : nested(2, extent));
  dimensions += nested(1, number(1, kWidth));
  const auto value = [&](const std::string& name, int type) {
    return nested(1, name) + nested(2, nested(1, number(1, type) + nested(2, dimensions)));
  };
  const std::string data =
      external.empty() ? nested(9, weights())
                       : nested(13, nested(1, "location") + nested(2, external)) + number(14, 1);
  const std::string graph =
      node("Cast", "x", "f", nested(5, nested(1, "to") + number(3, 1) + number(20, 2))) +
      node("MatMul", "f", "p", nested(1, "w")) + node(last_operator, "p", "y") + nested(2, "tiny") +
      nested(5, number(1, kWidth) + number(1, kWidth) + number(2, 1) + nested(8, "w") + data) +
      nested(11, value("x", input_type)) + nested(12, value("y", 1));
  return number(1, 8) + nested(7, graph) + nested(8, number(2, 17));
}

}  // namespace labbench::test
