#include <fcntl.h>

#include <cerrno>
#include <cstring>

#include "agent/protocol/descriptor.h"
#include "src/cli/commands.h"
#include "src/sweep/input_error.h"
#include "src/system/say.h"

namespace labbench::cli {
namespace {

constexpr std::string_view kStarter =
#include "starter.inc"
    ;

}  // namespace

int init(const Arguments& arguments) {
  const std::string& name = arguments.file;
  const Descriptor file(open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (file.get() < 0) {
    throw InputError(errno == EEXIST ? name + " exists already; give `labbench init` another name"
                                     : "cannot create " + name + ": " + std::strerror(errno));
  }
  if (!write_all(file.get(), kStarter)) throw_errno("cannot write " + name);
  say("wrote " + name + "; edit it, or measure it as it is with `labbench run " + name + "`");
  return kDone;
}

}  // namespace labbench::cli
