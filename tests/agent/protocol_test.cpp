#include <gtest/gtest.h>

#include "agent/protocol/channel.h"
#include "agent/protocol/llama_bench.h"
#include "agent/protocol/messages.h"
#include "agent/protocol/sha256.h"
#include "tests/support/scratch.h"

namespace labbench {
namespace {

// Hands back what was written, one byte at a time, and then times out or ends.
struct Loop final : ByteStream {
  std::size_t read(std::span<char> into, Clock::time_point /*deadline*/) override {
    if (position == bytes.size()) return ended ? throw LinkLost("ended") : 0;
    into[0] = bytes[position++];
    return 1;
  }
  std::size_t write(std::string_view more, Clock::time_point /*deadline*/) override {
    bytes += more.substr(0, 1000);
    return more.substr(0, 1000).size();
  }

  std::string bytes;
  std::size_t position = 0;
  bool ended = false;
};

std::string frame_of(std::string_view message) {
  Loop loop;
  Channel(loop).send(message);
  return loop.bytes;
}

TEST(Channel, DeliversMessagesWholeAndInOrder) {
  Loop loop;
  Channel channel(loop);
  const std::vector<std::string> messages{"first", "", std::string(70'000, '\0')};
  for (const std::string& message : messages) channel.send(message);
  for (const std::string& message : messages) EXPECT_EQ(channel.receive(), message);
}

TEST(Channel, ATimeoutInsideAMessageLosesNothing) {
  Loop loop;
  Channel channel(loop);
  for (const char byte : frame_of("slow")) {
    EXPECT_EQ(channel.receive(Clock::now()), std::nullopt);
    loop.bytes += byte;
  }
  EXPECT_EQ(channel.receive(Clock::now()), "slow");
}

TEST(Channel, EveryFlippedBitIsALostLinkAndNotAWait) {
  const std::string frame = frame_of("a result");
  for (std::size_t bit = 0; bit < frame.size() * 8; ++bit) {
    Loop loop;
    loop.bytes = frame;
    loop.bytes[bit / 8] = static_cast<char>(frame[bit / 8] ^ 1 << bit % 8);
    EXPECT_THROW(Channel(loop).receive(Clock::now()), LinkLost) << bit;
  }
}

TEST(Channel, AMessageCutShortIsALostLink) {
  Loop loop;
  loop.bytes = frame_of("a result");
  loop.bytes.pop_back();
  loop.ended = true;
  EXPECT_THROW(Channel(loop).receive(), LinkLost);
}

TEST(Messages, KeepTheTypeAndEveryBitOfAParameter) {
  RunSpec spec{.id = "id", .timeout_s = 0.25};
  spec.parameters.set("batch", std::int64_t{1});
  spec.parameters.set("zero", 0.0);
  spec.parameters.set("third", 1.0 / 3);
  spec.parameters.set("text", "1");
  const RunSpec back =
      std::get<Inspect>(decode_request(encode(Request(Inspect{{spec}})))).runs.at(0);
  for (const auto& [name, value] : spec.parameters) EXPECT_EQ(*back.parameters.find(name), value);
  EXPECT_EQ(back.timeout_s, 0.25);
  EXPECT_FALSE(back.kernel_definition);
}

TEST(Messages, RefuseWhatIsNotOne) {
  for (const char* text : {"", "[]", R"({"other": {}})", R"({"round_done": {}})",
                           R"({"failure": {"reason": "mood", "detail": ""}})"}) {
    EXPECT_ANY_THROW(decode_reply(text)) << text;
  }
}

std::string llama_test_with(const std::string& members) {
  return R"({"n_prompt": 0, "n_gen": 8, "n_threads": 1, "model_size": 9, )" + members + "}";
}

TEST(LlamaBenchOutput, IsFoundAmongOtherLinesWhateverItsTextsHold) {
  const std::string one = llama_test_with(R"("cpu_info": "} \" {{ \\", "samples_ns": [3, 4])");
  const std::vector<LlamaTest> tests = parse_llama_bench("[" + one + ",\na 5\" disk\n" + one);
  ASSERT_EQ(tests.size(), 2);
  EXPECT_EQ(tests[1].text, one);
  EXPECT_EQ(tests[1].samples_ns, (std::vector<std::int64_t>{3, 4}));
}

TEST(LlamaBenchOutput, IsRefusedWithFractionsDeepNestingOrCountlessMembers) {
  std::string many = R"("samples_ns": [1])";
  for (int at = 0; at < 500; ++at) many += ", \"" + std::to_string(at) + "\": 1";
  for (const auto& [members, message] :
       {std::pair{many, "over 500 members"},
        {R"("samples_ns": [1.445, 1.4])", "whole nanoseconds"},
        {R"("samples_ns": [true])", "whole nanoseconds"},
        {R"("samples_ns": [1], "n_depth": 1.5)", "n_depth"},
        {R"("samples_ns": )" + std::string(100'000, '['), "nested over 100 deep"}}) {
    try {
      parse_llama_bench(llama_test_with(members));
      ADD_FAILURE() << message;
    } catch (const std::runtime_error& error) {
      EXPECT_TRUE(test::contains(error.what(), message));
    }
  }
}

TEST(Sha256, GivesTheStandardsExamples) {
  EXPECT_EQ(sha256(""), "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855");
  EXPECT_EQ(sha256("abc"), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  EXPECT_EQ(sha256("abcdbcdecdefdefgefghfghighijhijkijkljklmklmnlmnomnopnopq"),
            "248d6a61d20638b8e5c026930c3e6039a33ce45964ff2167f6ecedd419db06c1");
  Sha256 million;
  for (int part = 0; part < 10'000; ++part) million.add(std::string(part % 2 == 0 ? 13 : 187, 'a'));
  EXPECT_EQ(million.finish(), "cdc76e5c9914fb9281a1c7e284d73e67f1809a48a497200e046d39ccc7112cd0");
}

}  // namespace
}  // namespace labbench
