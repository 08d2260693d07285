#include "src/system/say.h"

#include <unistd.h>

#include "agent/protocol/descriptor.h"
#include "analysis/formats/formats.h"

namespace labbench {

// A log that cannot be written is no reason to stop measuring.
void say(std::string_view line) { write_all(STDERR_FILENO, printable(std::string(line)) + "\n"); }

}  // namespace labbench
