#pragma once

#include <array>
#include <string_view>

namespace labbench {

struct Layer {
  std::string_view name;
  std::string_view shape;  // outputs x inputs
};

// From each model's published configuration. "ffn-up" is also the gate, and "attn-q" the output
// projection. A shape here can never change: sweeps that name it would measure something else.
inline constexpr std::array kLayers{
    Layer{"kimi-k2-expert", "7168x2048"},     Layer{"kimi-k2-expert-up", "2048x7168"},
    Layer{"llama2-7b-ffn-up", "11008x4096"},  Layer{"llama2-7b-ffn-down", "4096x11008"},
    Layer{"llama2-7b-attn-q", "4096x4096"},   Layer{"llama2-7b-attn-kv", "4096x4096"},
    Layer{"llama3-8b-ffn-up", "14336x4096"},  Layer{"llama3-8b-ffn-down", "4096x14336"},
    Layer{"llama3-8b-attn-q", "4096x4096"},   Layer{"llama3-8b-attn-kv", "1024x4096"},
    Layer{"llama3-70b-ffn-up", "28672x8192"}, Layer{"llama3-70b-ffn-down", "8192x28672"},
    Layer{"llama3-70b-attn-q", "8192x8192"},  Layer{"llama3-70b-attn-kv", "1024x8192"},
    Layer{"llama3.2-1b-ffn-up", "8192x2048"}, Layer{"llama3.2-1b-ffn-down", "2048x8192"},
    Layer{"llama3.2-1b-attn-q", "2048x2048"}, Layer{"llama3.2-1b-attn-kv", "512x2048"},
};

}  // namespace labbench
