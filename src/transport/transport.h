#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "agent/protocol/byte_stream.h"
#include "agent/protocol/failure.h"
#include "agent/protocol/run_spec.h"
#include "src/sweep/device.h"

namespace labbench {

// Trying again at once cannot help. The message says what will.
struct Refused : LinkLost {
  using LinkLost::LinkLost;
};

// The standard input and output of a program on a device.
class DeviceStream : public ByteStream {
 public:
  // The end of what was written to standard error since the last call.
  virtual std::string take_complaints() = 0;
};

// Files of the host that are known by their SHA-256 alone, and where they are.
using HostFiles = std::map<std::string, std::filesystem::path>;

// The agent ends when the stream is destroyed.
struct Connection {
  std::unique_ptr<DeviceStream> stream;
  std::optional<std::string> cache_folder;  // none if the device reads the host's files in place
  std::optional<std::string> node;
  HostFiles files_in_place;
};

// What a device's runs need of the host.
struct Inputs {
  struct Set {
    std::filesystem::path folder;
    std::vector<InputFile> files;
  };
  std::map<std::string, Set> sets;  // by inputs_folder
  HostFiles files;
};

struct Watcher {
  Tick tick;
  std::function<void(const std::string&)> note;
};

// A way to start an agent on a device, with its files in place. Devices differ in nothing else.
// Destroying a transport removes whatever it created, except for the cached files.
class Transport {
 public:
  virtual ~Transport() = default;
  // Throws LinkLost. It can be called again once the last connection is destroyed.
  virtual Connection connect(const Inputs& inputs) = 0;
  // What became of the device, if more is known than that its stream was lost.
  virtual std::optional<Failure> explain_loss() { return std::nullopt; }
};

// The device must outlive its transport.
std::unique_ptr<Transport> make_transport(const Device& device, const Watcher& watcher);
std::unique_ptr<Transport> make_ssh_transport(const Device& device, const Watcher& watcher);
std::unique_ptr<Transport> make_kubernetes_transport(const Device& device, const Watcher& watcher);

}  // namespace labbench
