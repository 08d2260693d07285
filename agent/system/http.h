#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace labbench::agent {

struct HttpReply {
  unsigned status = 0;  // 0 if the connection was refused or broke
  std::string body;
};

// To a server on a Unix socket: a GET, or with a body a POST of JSON. `on_growth` sees the reply's
// body each time that more of it has come.
HttpReply http_request(const std::string& socket, const std::string& target,
                       const std::string& body = "",
                       const std::function<void(std::string_view)>& on_growth = {});

}  // namespace labbench::agent
