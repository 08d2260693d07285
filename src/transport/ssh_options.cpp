#include <fmt/format.h>
#include <fmt/ranges.h>

#include <boost/algorithm/string/replace.hpp>

#include <cstdlib>
#include <filesystem>
#include <sstream>

#include "src/transport/remote_shell.h"
#include "src/transport/ssh_session.h"

namespace labbench {
namespace {

// libssh and OpenSSH expand %h and the like in paths and commands.
std::string without_tokens(const std::string& text) {
  return boost::replace_all_copy(text, "%", "%%");
}

void set(ssh_session session, ssh_options_e option, const void* value) {
  if (ssh_options_set(session, option, value) != SSH_OK) throw Refused(ssh_get_error(session));
}

void read_config(ssh_session session, const std::string& file) {
  if (ssh_options_parse_config(session, file.c_str()) != SSH_OK) {
    throw Refused(fmt::format("cannot use {}: {}; give the device a simpler file as `config`", file,
                              ssh_get_error(session)));
  }
}

// The hops that a ProxyJump asked for. libssh turns it into
// "ssh [-l USER] [-p PORT] [-J MORE] -W '[%h]:%p' HOST"; anything else is the user's own command.
std::vector<std::string> configured_jumps(const std::string& proxy_command) {
  std::istringstream words(proxy_command);
  std::map<std::string, std::string> options;
  std::string word;
  if (!(words >> word) || word != "ssh") return {};
  while (words >> word && (word == "-l" || word == "-p" || word == "-J" || word == "-W"))
    words >> options[word];
  if (!options.contains("-W") || word.starts_with('-') || !(words >> std::ws).eof()) return {};
  if (word.find(':') != std::string::npos) word = "[" + word + "]";
  std::vector<std::string> jumps{(options.contains("-l") ? options["-l"] + "@" : "") + word +
                                 (options.contains("-p") ? ":" + options["-p"] : "")};
  std::istringstream more(options["-J"]);
  for (std::string jump; std::getline(more, jump, ',');) jumps.push_back(jump);
  return jumps;
}

// libssh 0.10 has no jumps of its own, so OpenSSH makes them: with the device's files, with no
// prompts, and as strict about host keys as labbench is. Each hop is the next one's ProxyCommand.
std::string jump_command(const std::vector<std::string>& jumps, const SshAccess& access,
                         const std::string& config, const std::string& log) {
  std::string command;
  for (const std::string& jump : jumps) {
    std::string line = "ssh -o BatchMode=yes -o StrictHostKeyChecking=yes";
    if (std::filesystem::exists(config)) line += " -F " + without_tokens(shell_word(config));
    if (access.identity_file) line += " -i " + without_tokens(shell_word(*access.identity_file));
    if (access.known_hosts) {
      line += " -o " + without_tokens(shell_word("UserKnownHostsFile=\"" +
                                                 without_tokens(*access.known_hosts) + "\""));
    }
    if (!command.empty()) line += " -o " + without_tokens(shell_word("ProxyCommand=" + command));
    command = line + " -E " + log + " -W '[%h]:%p' " + without_tokens(shell_word("ssh://" + jump));
  }
  return command;
}

}  // namespace

std::string take_ssh_string(char* text) {
  std::string copy = text == nullptr ? "" : text;
  ssh_string_free_char(text);
  return copy;
}

std::string ssh_option(ssh_session session, ssh_options_e option) {
  char* value = nullptr;
  return ssh_options_get(session, option, &value) == SSH_OK ? take_ssh_string(value) : "";
}

unsigned ssh_port(ssh_session session) {
  unsigned port = 0;
  ssh_options_get_port(session, &port);
  return port;
}

void configure_ssh(ssh_session session, const SshAccess& access, const std::string& jump_log) {
  const char* home = std::getenv("HOME");
  const std::string folder = std::string(home == nullptr ? "~" : home) + "/.ssh";
  const std::string config = access.config.value_or(folder + "/config");
  if (access.config && !std::filesystem::exists(config))
    throw Refused("there is no file " + config);
  set(session, SSH_OPTIONS_SSH_DIR, folder.c_str());
  set(session, SSH_OPTIONS_HOST, access.host.c_str());
  // Before the configuration for its Match lines; everything else after, or that would override it.
  if (access.user) set(session, SSH_OPTIONS_USER, access.user->c_str());
  read_config(session, config);
  if (!access.config) read_config(session, "/etc/ssh/ssh_config");

  constexpr int kYes = 1;
  constexpr bool kNo = false;
  set(session, SSH_OPTIONS_PROCESS_CONFIG, &kNo);
  set(session, SSH_OPTIONS_STRICTHOSTKEYCHECK, &kYes);
  set(session, SSH_OPTIONS_NODELAY, &kYes);
  if (access.port) set(session, SSH_OPTIONS_PORT, &*access.port);
  if (access.known_hosts)
    set(session, SSH_OPTIONS_KNOWNHOSTS, without_tokens(*access.known_hosts).c_str());
  const auto jumps = access.jumps.empty()
                         ? configured_jumps(ssh_option(session, SSH_OPTIONS_PROXYCOMMAND))
                         : access.jumps;
  if (!jumps.empty()) {
    set(session, SSH_OPTIONS_PROXYCOMMAND, jump_command(jumps, access, config, jump_log).c_str());
  }
}

}  // namespace labbench
