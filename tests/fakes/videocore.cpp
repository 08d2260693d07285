// Preloaded, it is a Raspberry Pi's firmware mailbox. The reply to a command is the file of that
// name in the folder FAKE_VIDEOCORE.

#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <string>

extern "C" int ioctl(int descriptor, unsigned long request, void* argument) {
  if (request != 0xC0086400)
    return static_cast<int>(syscall(SYS_ioctl, descriptor, request, argument));
  auto* const words = static_cast<std::uint32_t*>(argument);
  const std::uint32_t capacity = words[3];
  if (words[0] != capacity + 28 || words[1] != 0 || words[2] != 0x00030080 ||
      words[6 + capacity / 4] != 0)
    return -1;
  char* const text = reinterpret_cast<char*>(words + 6);
  std::ifstream reply(std::getenv("FAKE_VIDEOCORE") + std::string("/") + text);
  words[5] = reply ? 0 : 1;
  text[reply.read(text, capacity - 1).gcount()] = 0;
  return 0;
}
