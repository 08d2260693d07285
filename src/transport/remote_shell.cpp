#include "src/transport/remote_shell.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <boost/algorithm/string/replace.hpp>

#include <array>
#include <random>
#include <utility>

#include "agent/protocol/text.h"
#include "agent/protocol/units.h"

namespace labbench {

std::string shell_word(std::string_view text) {
  return "'" + boost::replace_all_copy(std::string(text), "'", R"('\'')") + "'";
}

std::string shell_path(std::string_view text) {
  static const RE2 kUpToVariable(R"((?s)(.*?)\$(?:([A-Za-z_]\w*)|\{([A-Za-z_]\w*)\}))",
                                 RE2::Latin1);
  std::string word;
  if (text == "~" || text.starts_with("~/")) {
    word = "\"$HOME\"";
    text.remove_prefix(1);
  }
  re2::StringPiece rest(text.data(), text.size());
  for (std::string before, plain, braced;
       RE2::Consume(&rest, kUpToVariable, &before, &plain, &braced);) {
    word += fmt::format("{}\"${{{}{}:?}}\"", shell_word(before), plain, braced);
  }
  return word + shell_word({rest.data(), rest.size()});
}

RemoteShell::RemoteShell(ByteStream& stream, Tick tick, double start_s, double patience_s)
    : stream_(stream),
      tick_(std::move(tick)),
      patience_s_(patience_s),
      mark_(fmt::format("labbench-{:08x}", std::random_device()())) {
  send(print_mark() + "\n");
  await_mark(start_s);
}

std::string RemoteShell::print_mark() const { return "printf '\\n%s %s\\n' " + mark_ + " $?"; }

void RemoteShell::send(std::string_view bytes) {
  constexpr std::size_t kPiece = 32768;
  for (std::size_t at = 0; at < bytes.size(); at += kPiece) {
    const auto start = Clock::now();
    tick_();
    write_fully(stream_, bytes.substr(at, kPiece), [&] {
      tick_();
      if (seconds_since(start) > patience_s_) throw Silence("the device stopped reading");
    });
  }
}

RemoteShell::Answer RemoteShell::await_mark(double timeout_s) {
  constexpr std::size_t kMostKept = 65536;
  const auto deadline = after_seconds(timeout_s);
  std::string text;
  std::size_t mark = std::string::npos;
  while (mark == std::string::npos || !text.ends_with('\n')) {
    tick_();
    if (Clock::now() > deadline) throw Silence("no answer within " + duration_text(timeout_s));
    if (text.size() > kMostKept) text.erase(0, kMostKept / 2);
    std::array<char, 4096> chunk;
    text.append(chunk.data(), stream_.read(chunk, after_seconds(kTickS)));
    mark = text.rfind("\n" + mark_ + " ");
  }
  if (text.ends_with("\r\n"))
    throw Refused("the stream goes through a terminal, which alters bytes; remove -t");
  const bool succeeded = text.ends_with(" 0\n");
  text.erase(mark);
  return {succeeded, std::string(trimmed(text))};
}

RemoteShell::Answer RemoteShell::run(const std::string& script, double slowness) {
  send("{ " + script + "\n} </dev/null 2>&1; " + print_mark() + "\n");
  return await_mark(patience_s_ * slowness);
}

void RemoteShell::append(const std::string& file, std::string_view bytes) {
  send(fmt::format("{0}; head -c {1} >>{2} || {{ rm -f {2}; exit 1; }}; {0}\n", print_mark(),
                   bytes.size(), file));
  await_mark(patience_s_);
  send(bytes);
  await_mark(patience_s_ * 4);  // some megabytes can still be on their way
}

void RemoteShell::hand_over(const std::string& command) {
  send(print_mark() + "; " + command + "\n");
  await_mark(patience_s_);
}

}  // namespace labbench
