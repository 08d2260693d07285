#include "agent/system/http.h"

#include <boost/asio/io_context.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>

namespace labbench::agent {

HttpReply http_request(const std::string& socket, const std::string& target,
                       const std::string& body,
                       const std::function<void(std::string_view)>& on_growth) {
  namespace http = boost::beast::http;
  http::request<http::string_body> request(body.empty() ? http::verb::get : http::verb::post,
                                           target, 11, body);
  request.set(http::field::host, "localhost");
  request.set(http::field::content_type, "application/json");
  request.prepare_payload();
  http::response_parser<http::string_body> parser;
  parser.body_limit(std::uint64_t{1} << 28);
  try {
    boost::asio::io_context context;
    boost::asio::local::stream_protocol::socket connection(context);
    connection.connect(socket);
    http::write(connection, request);
    for (boost::beast::flat_buffer buffer; !parser.is_done();) {
      http::read_some(connection, buffer, parser);
      if (on_growth) on_growth(parser.get().body());
    }
  } catch (const boost::system::system_error& error) {
    return {0, error.what()};
  }
  return {parser.get().result_int(), parser.get().body()};
}

}  // namespace labbench::agent
