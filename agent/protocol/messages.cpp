#include "agent/protocol/messages.h"

#include "agent/protocol/json.h"

namespace labbench {

std::string encode(const Request& request) { return json::print(request); }
std::string encode(const Reply& reply) { return json::print(reply); }
Request decode_request(std::string_view text) { return json::parse<Request>(text); }
Reply decode_reply(std::string_view text) { return json::parse<Reply>(text); }

}  // namespace labbench
