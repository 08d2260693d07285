#include <algorithm>
#include <cctype>

#include "src/sweep/device.h"
#include "src/sweep/values.h"

namespace labbench {
namespace {

using yaml::Node;

// No message here repeats the text, which may hold a password.
std::string checked_word(std::string_view text) {
  const bool plain = std::ranges::all_of(text, [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("._-@:%[]").find(static_cast<char>(letter)) != std::string_view::npos;
  });
  if (text.substr(0, text.rfind('@') + 1).find(':') != std::string_view::npos) {
    throw InputError("labbench takes no passwords; use a key file or ssh-agent");
  }
  if (text.empty() || !plain || text.starts_with('-')) {
    throw InputError("this is not a host or a user; write it like pi@pi5.lab or pi@pi5.lab:2222");
  }
  return std::string(text);
}

int read_port(std::string_view text) {
  return static_cast<int>(read_integer("port", text, 1, 65535));
}

// [ssh://][user@]host[:port], with an IPv6 address in brackets if it has a port.
SshAccess parse_destination(std::string_view typed) {
  if (typed.starts_with("ssh://")) typed.remove_prefix(6);
  SshAccess access{checked_word(typed)};
  std::string& host = access.host;
  if (const std::size_t at = host.rfind('@'); at != std::string::npos) {
    access.user = checked_word(host.substr(0, at));
    host.erase(0, at + 1);
  }
  const std::size_t colon = host.rfind(':');
  if (colon != std::string::npos && colon > 0 &&
      (colon == host.find(':') || host[colon - 1] == ']')) {
    access.port = read_port(host.substr(colon + 1));
    host.erase(colon);
  }
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  checked_word(host);
  return access;
}

}  // namespace

SshAccess read_ssh_access(const Node& node, const std::filesystem::path& folder) {
  if (node.kind != Node::Kind::map) return node.read_with("ssh", parse_destination);
  if (const Node* password = node.find("password")) {
    password->refuse("labbench takes no passwords; use a key file or ssh-agent");
  }
  node.allow_only({"host", "user", "port", "identity_file", "known_hosts", "config", "jump"},
                  "for ssh");
  const Node* host = node.find("host");
  if (host == nullptr) node.refuse("ssh needs a `host`");
  SshAccess access = host->read_with("host", parse_destination);
  if (const Node* user = node.find("user")) access.user = user->read_with("user", checked_word);
  if (const Node* port = node.find("port")) access.port = port->read_with("port", read_port);
  for (const auto& [key, file] : {std::pair{"identity_file", &access.identity_file},
                                  {"known_hosts", &access.known_hosts},
                                  {"config", &access.config}}) {
    if (const Node* path = node.find(key))
      *file = absolute(folder / path->read_with(key, read_path));
  }
  if (const Node* jumps = node.find("jump")) {
    for (const Node* jump : jumps->one_or_many())
      access.jumps.push_back(jump->read_with("jump", checked_word));
  }
  return access;
}

}  // namespace labbench
