#include "agent/system/pi_mailbox.h"

#include <fcntl.h>
#include <sys/ioctl.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <cstring>

namespace labbench::agent {

PiMailbox::PiMailbox(const std::filesystem::path& root) {
  for (const char* name : {"dev/vcio_gencmd", "dev/vcio"}) {
    const std::filesystem::path file = root / name;
    device_ = Descriptor(open(file.c_str(), O_RDONLY | O_CLOEXEC));
    if (is_open()) return;
    is_refused_ = is_refused_ || errno != ENOENT;
  }
}

std::string PiMailbox::ask(const std::string& command) const {
  struct Message {
    std::uint32_t bytes = sizeof(Message);
    std::uint32_t request = 0;
    std::uint32_t tag = 0x00030080;
    std::uint32_t capacity = 1024;
    std::uint32_t length = 0;
    std::uint32_t error = 0;
    std::array<char, 1024> text{};
    std::uint32_t end_tag = 0;
  } message;
  command.copy(message.text.data(), message.text.size() - 1);
  if (ioctl(device_.get(), _IOWR(100, 0, char*), &message) < 0 || message.error != 0) return {};
  return {message.text.data(), strnlen(message.text.data(), message.text.size())};
}

}  // namespace labbench::agent
