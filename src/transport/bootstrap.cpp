#include "src/transport/bootstrap.h"

#include <fmt/format.h>

#include <fstream>
#include <mutex>

#include "agent/protocol/sha256.h"
#include "agent/protocol/text.h"
#include "agent/protocol/units.h"
#include "src/transport/agents.h"
#include "src/transport/remote_shell.h"

namespace labbench {
namespace {

namespace fs = std::filesystem;

// Sets $cache to the first of the folders that is ours alone, and where programs can be run.
constexpr std::string_view kFindCache = R"sh(cache=
for place in {}; do
  if (umask 077 && mkdir -p "$place/files") 2>/dev/null && [ -O "$place" ] &&
    echo '#!/bin/sh' 2>/dev/null >"$place/test.$$"; then
    chmod 700 "$place/test.$$" && "$place/test.$$" 2>/dev/null && cache=$(cd "$place" && pwd)
    rm -f "$place/test.$$"
    [ -z "$cache" ] || break
    echo "$place is mounted noexec;"
  else
    echo "$place is not writable;"
  fi
done 2>/dev/null
[ -n "$cache" ])sh";

constexpr std::string_view kUsualPlaces =
    R"sh("${XDG_CACHE_HOME:-$HOME/.cache}/labbench" "/var/tmp/labbench-$(id -u)" )sh"
    R"sh("${TMPDIR:-/tmp}/labbench-$(id -u)" "/dev/shm/labbench-$(id -u)")sh";

std::string agent_sha256(const fs::path& file) {
  static std::mutex mutex;
  static std::map<std::pair<fs::path, fs::file_time_type>, std::string> known;
  const std::lock_guard lock(mutex);
  std::string& hash = known[{file, fs::last_write_time(file)}];
  if (hash.empty()) hash = file_sha256(file);
  return hash;
}

class Installer {
 public:
  Installer(ByteStream& stream, const Device& device, const Watcher& watcher, bool in_own_pod)
      : shell_(stream, watcher.tick, device.connect_timeout_s, device.dead_after_s),
        device_(device),
        watcher_(watcher),
        in_own_pod_(in_own_pod) {}

  std::string find_cache() {
    const auto lacking = shell_.run(
        R"sh(for tool in uname mkdir head sha256sum chmod mv ln rm; do command -v $tool >/dev/null || echo $tool; done)sh");
    if (!lacking.output.empty())
      throw Refused("the device lacks " + lacking.output + "; install coreutils or busybox");
    std::string places(in_own_pod_ ? std::string(kPodFolder) + "/cache" : kUsualPlaces);
    if (device_.workdir) {
      places = shell_path(*device_.workdir) + "/labbench-cache";
      const auto expansion = shell_.run("(: " + places + ")");
      if (!expansion.succeeded)
        throw Refused("a variable in `workdir` is not set: " + expansion.output);
    }
    const auto search = shell_.run(fmt::format(kFindCache, places));
    if (!search.succeeded) {
      throw Refused(
          search.output +
          " set the device's `workdir` to a folder where programs can be written and run");
    }
    return shell_.run(R"(echo "$cache")").output;
  }

  void send_inputs(const Inputs& inputs) {
    std::map<std::string, std::string> sent;
    for (const auto& [sha256, source] : inputs.files) sent[sha256] = send(source, sha256, sha256);
    for (const auto& [folder, set] : inputs.sets) {
      for (const InputFile& file : set.files) {
        std::string& cached = sent[file.sha256];
        if (cached.empty()) cached = send(set.folder / file.name, file.sha256, file.sha256);
        const fs::path place = fs::path(folder) / file.name;
        require(fmt::format(
            R"(mkdir -p "$cache"/{0} && {{ [ {1} -ef "$cache"/{2} ] || ln -f {1} "$cache"/{2}; }})",
            shell_word(place.parent_path().string()), cached, shell_word(place.string())));
      }
    }
  }

  void run_agent() {
    const std::string agent = send_agent();
    // The agent takes over this shell's process id.
    const std::string renewal = fmt::format(
        "(while kill -0 $$; do echo >{}; sleep 10; done) </dev/null >/dev/null 2>&1 & ", kPodLease);
    shell_.hand_over((in_own_pod_ ? renewal : "") + "exec " + agent + " serve");
  }

 private:
  void require(const std::string& script) {
    const auto answer = shell_.run(script);
    if (!answer.succeeded) throw Refused("cannot store a file on the device: " + answer.output);
  }

  bool has_hash(const std::string& file, const std::string& sha256, std::uintmax_t bytes) {
    return shell_.run("sha256sum <" + file, 1 + static_cast<double>(bytes) / 1e8)
        .output.starts_with(sha256);
  }

  // Makes `part` of the longest that a cut link left, and returns its size. One whose shell still
  // lives is copied, as that may be writing to it.
  std::uintmax_t take_over_part(const std::string& file, const std::string& part,
                                std::uintmax_t bytes) {
    const auto answer = shell_.run(fmt::format(R"sh(best= most=0; for one in {0}.part.*; do
  [ -f "$one" ] && [ $(wc -c <"$one") -gt $most ] && best=$one most=$(wc -c <"$one"); done
[ -n "$best" ] && {{ [ "$best" = {1} ] ||
  if kill -0 "${{best##*.}}"; then cat "$best" >{1}; else mv -f "$best" {1}; fi; }} 2>/dev/null && wc -c <{1})sh",
                                               file, part),
                                   1 + static_cast<double>(bytes) / 1e8);
    return answer.succeeded ? leading_number(trimmed(answer.output)).value_or(0) : 0;
  }

  // Returns the shell word for the cached file.
  std::string send(const fs::path& source, const std::string& sha256, const std::string& name) {
    constexpr std::size_t kChunkBytes = std::size_t{512} << 10;
    // Such a file is resumed, and the shell hashes it once. The agent checks it before any use.
    constexpr std::uintmax_t kLargeBytes = 32 * kChunkBytes;
    std::string file = "\"$cache\"/files/" + name;
    const std::uintmax_t bytes = fs::file_size(source);
    const std::string note = bytes < kLargeBytes ? ":" : ": >" + file + ".checked";
    if (bytes >= kLargeBytes &&
        shell_
            .run(fmt::format("[ -f {0} ] && [ -f {0}.checked ] && ! [ {0} -nt {0}.checked ]", file))
            .succeeded)
      return file;
    if (has_hash(file, sha256, bytes)) {
      require(note);
      return file;
    }

    const std::string part = file + ".part.$$";
    const std::uintmax_t there = bytes < kLargeBytes ? 0 : take_over_part(file, part, bytes);
    require(there == 0 ? "printf '' >" + part : "touch " + part);
    // What cut links left, long enough ago that no other host is writing it.
    shell_.run(R"(find "$cache"/files -name '*.part.*' -mmin +1440 -exec rm -f {} +)");
    if (bytes >= kLargeBytes) {
      watcher_.note(fmt::format("sending {}, {}{}", source.filename().string(),
                                bytes_text(static_cast<double>(bytes - there)),
                                there > 0 ? " more" : ""));
    }
    std::ifstream input(source, std::ios::binary);
    input.seekg(static_cast<std::streamoff>(there));
    std::string chunk(bytes >= kLargeBytes ? 16 * kChunkBytes : kChunkBytes, '\0');
    while (input.read(chunk.data(), std::ssize(chunk)).gcount() > 0) {
      if (in_own_pod_) shell_.run(fmt::format("echo >{}", kPodLease));
      shell_.append(part, {chunk.data(), static_cast<std::size_t>(input.gcount())});
    }
    if (!has_hash(part, sha256, bytes)) {
      shell_.run("rm -f " + (there > 0 ? file + ".part.*" : part));
      if (file_sha256(source) != sha256)
        throw Refused(source.string() + " changed while the campaign ran; run it again");
      throw LinkLost(source.filename().string() + " was damaged on its way to the device");
    }
    require(fmt::format("chmod 500 {0} && mv -f {0} {1} && {2}", part, file, note));
    return file;
  }

  std::string send_agent() {
    const std::string system = shell_.run("uname -sm").output;
    const std::string machine = system.substr(system.rfind(' ') + 1);
    std::string trouble = "there is no agent for " + system +
                          "; a device needs Linux on x86-64, or on ARMv7 or later";
    for (const AgentKind& kind :
         system.starts_with("Linux") ? agents_for(machine) : std::vector<AgentKind>()) {
      if (device_.agent != "auto" && device_.agent != kind.linkage) continue;
      if (kind.linkage == "dynamic" && device_.agent == "auto" &&
          !shell_.run("[ -e " + loader_of(kind) + " ]").succeeded)
        continue;
      const fs::path source = agent_file(kind);
      // A lesser agent is no answer to that: it would measure other code.
      if (!fs::exists(source)) {
        throw Refused(fmt::format(
            "it needs the agent for {0}, which is not built; run `scripts/build-agents {0}`",
            kind.arch));
      }
      const std::string sha256 = agent_sha256(source);
      std::string file =
          send(source, sha256, source.filename().string() + "-" + sha256.substr(0, 16));
      const auto probe = shell_.run(file + " probe");
      if (probe.succeeded) return file;
      trouble = fmt::format("the {} {} agent does not run there: {}", kind.linkage, kind.arch,
                            probe.output.substr(0, probe.output.find('\n')));
      watcher_.note(trouble);
    }
    throw Refused(trouble);
  }

  RemoteShell shell_;
  const Device& device_;
  const Watcher& watcher_;
  bool in_own_pod_;
};

}  // namespace

Connection start_agent(std::unique_ptr<DeviceStream> shell, const Device& device,
                       const Inputs& inputs, const Watcher& watcher, bool in_own_pod) {
  bool has_started = false;
  try {
    Installer installer(*shell, device, watcher, in_own_pod);
    has_started = true;
    const std::string cache = installer.find_cache();
    installer.send_inputs(inputs);
    installer.run_agent();
    return {std::move(shell), cache};
  } catch (const Refused&) {
    throw;
  } catch (const LinkLost& lost) {
    const std::string complaints = shell->take_complaints();
    const std::string message =
        fmt::format("{}: {}{}{}", has_started ? "while sending the agent" : "cannot start sh there",
                    lost.what(), complaints.empty() ? "" : ": ", complaints);
    if (!has_started && dynamic_cast<const Silence*>(&lost) != nullptr) {
      throw Refused(message +
                    "; if it is only slow or queued, raise the device's `connect_timeout`");
    }
    throw LinkLost(message);
  } catch (const std::system_error& error) {
    throw Refused(error.what());
  }
}

}  // namespace labbench
