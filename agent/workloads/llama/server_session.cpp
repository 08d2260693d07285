#include <functional>
#include <stdexcept>
#include <utility>

#include "agent/protocol/clock.h"
#include "agent/protocol/json.h"
#include "agent/protocol/text.h"
#include "agent/system/affinity.h"
#include "agent/system/http.h"
#include "agent/workloads/llama/session.h"
#include "kernels/matrix/random.h"

namespace labbench::agent::llama {
namespace {

using json::Json;

struct Arrival {
  std::int64_t at_ns;
  std::int64_t tokens;  // so far
};

struct Completion {
  std::int64_t sent_ns = 0;
  std::vector<Arrival> arrivals;   // a token that ends inside a character comes with the next
  std::int64_t prompt_tokens = 0;  // as the server counted those that it processed
};

class Client {
 public:
  Client(const Order& order, Session& session)
      : socket_(order.socket),
        parameters_(order.parameters),
        session_(session),
        random_(static_cast<std::uint64_t>(parameters_.integer("seed")), 0) {}

  void measure(pid_t server) {
    const auto start = Clock::now();
    while (http_request(socket_, "/health").status != 200) {
      if (ends_within(server, 0.002)) throw std::runtime_error("llama-server ended as it loaded");
    }
    session_.load_ns = nanoseconds_since(start);
    describe();
    Generation warm_up;
    repeat(warm_up, 2);
    for (std::int64_t left = parameters_.integer("repetitions"); left > 0; --left)
      repeat(session_.generation, parameters_.integer("output_tokens"));
  }

 private:
  std::string request(const std::string& target, const std::string& body = "",
                      const std::function<void(std::string_view)>& on_growth = {}) {
    const HttpReply reply = http_request(socket_, target, body, on_growth);
    if (reply.status == 200) return reply.body;
    throw std::runtime_error("llama-server answered " + target + " with " +
                             reply.body.substr(0, 300));
  }

  void describe() {
    const Json model = Json::parse(request("/v1/models")).at("data").at(0).at("meta");
    vocabulary_ = model.at("n_vocab");
    session_.facts.tensor_bytes = model.at("size").get<std::uint64_t>();
    session_.facts.runtime = "llama.cpp " + Json::parse(request("/props")).value("build_info", "");
  }

  // Ids and not text, so that nothing is added. The ends of a vocabulary hold its special tokens.
  void add_tokens(std::vector<std::uint64_t>& tokens, std::int64_t count) {
    for (; count > 0; --count)
      tokens.push_back(vocabulary_ / 4 + random_.below(vocabulary_ / 4 + 1));
  }

  Completion complete(const std::vector<std::uint64_t>& prompt, std::int64_t tokens, bool goes_on) {
    const std::string body =
        Json{{"prompt", prompt},   {"n_predict", tokens}, {"stream", true},
             {"ignore_eos", true}, {"temperature", 0},    {"cache_prompt", goes_on}}
            .dump();
    // Nothing is parsed while tokens are being timed.
    std::vector<std::pair<std::size_t, std::int64_t>> growth;
    Completion completion{steady_ns()};
    const std::string events = request("/completion", body, [&](std::string_view so_far) {
      growth.emplace_back(so_far.size(), steady_ns());
    });
    auto arrived = growth.begin();
    for (const std::string_view line : split(events, '\n')) {
      if (!line.starts_with("data: {")) continue;
      const Json event = Json::parse(line.substr(line.find('{')));
      if (event.contains("error"))
        throw std::runtime_error("llama-server: " + json::dump(event["error"]));
      while (arrived->first < static_cast<std::size_t>(line.end() - events.data())) ++arrived;
      const std::int64_t count = event.at("tokens_predicted");
      if (count > (completion.arrivals.empty() ? 0 : completion.arrivals.back().tokens))
        completion.arrivals.push_back({arrived->second, count});
      if (event.contains("timings")) completion.prompt_tokens = event["timings"].at("prompt_n");
    }
    require_count("made", completion.arrivals.empty() ? 0 : completion.arrivals.back().tokens,
                  tokens);
    return completion;
  }

  static void require_count(const std::string& verb, std::int64_t count, std::int64_t wanted) {
    if (count == wanted) return;
    throw std::runtime_error("llama-server " + verb + " " + std::to_string(count) +
                             " tokens, not " + std::to_string(wanted) +
                             "; is the model's context long enough?");
  }

  Completion complete_at_depth(std::int64_t tokens) {
    const std::int64_t depth = parameters_.integer("depth");
    std::vector<std::uint64_t> prompt;
    add_tokens(prompt, depth);
    if (depth > 0) complete(prompt, 1, false);
    add_tokens(prompt, parameters_.integer("prompt_tokens"));
    Completion completion = complete(prompt, tokens, depth > 0);
    require_count("processed a prompt of", completion.prompt_tokens, std::ssize(prompt) - depth);
    return completion;
  }

  void repeat(Generation& generation, std::int64_t tokens) {
    constexpr int kMostTries = 20;
    Completion completion = complete_at_depth(tokens);
    for (int tries = 1; completion.arrivals.front().tokens != 1; ++tries) {
      if (tries == kMostTries)
        throw std::runtime_error("llama-server never sends this model's first token on its own");
      completion = complete_at_depth(tokens);
    }
    const std::vector<Arrival>& arrivals = completion.arrivals;
    generation.prompt_ns.push_back(arrivals.front().at_ns - completion.sent_ns);
    generation.decode_ns.push_back(arrivals.back().at_ns - arrivals.front().at_ns);
    generation.decoded_tokens = tokens - 1;
    generation.decoding = {arrivals.front().at_ns, tokens - 1, generation.decode_ns.back()};
    for (std::size_t at = 1; at < arrivals.size(); ++at) {
      if (arrivals[at].tokens == arrivals[at - 1].tokens + 1)
        generation.between_tokens_ns.push_back(arrivals[at].at_ns - arrivals[at - 1].at_ns);
    }
  }

  const std::string& socket_;
  const Fields& parameters_;
  Session& session_;
  kernels::Random random_;
  std::uint64_t vocabulary_ = 0;
};

}  // namespace

Session run_server(const Order& order, const std::vector<int>& own_cpus) {
  Session session;
  bool ended_by_itself = false;
  const auto measure = [&](pid_t server) {
    try {
      confine_to(own_cpus);
      Client(order, session).measure(server);
    } catch (const std::exception& error) {
      session.failure = {Reason::error, error.what()};
      ended_by_itself = ends_within(server, 1);
    }
    kill_program(server);
  };
  session.end = run_program(order.argv.front(), order.argv, {.meanwhile = measure});
  if (!ended_by_itself) session.end.signal = 0;
  session.end.invocation.output.clear();
  return session;
}

}  // namespace labbench::agent::llama
