#include <cxxabi.h>

#include <cstdlib>
#include <memory>
#include <set>

#include "agent/protocol/json.h"
#include "agent/protocol/text.h"
#include "src/sweep/workload_rules.h"
#include "tests/end_to_end/workspace.h"
#include "tests/support/plans.h"

namespace labbench::test {
namespace {

namespace fs = std::filesystem;
using json::Json;
using Names = std::set<std::string>;

constexpr const char* kRecordSchema = LABBENCH_SOURCE "/schemas/record.schema.json";
constexpr const char* kSweepSchema = LABBENCH_SOURCE "/schemas/sweep.schema.json";
// Near no real name, so that a refusal lists them all.
constexpr const char* kUnknown = "zzzzzzzzzzzz";

template <class T>
std::string type_name() {
  const std::unique_ptr<char, void (*)(void*)> full(
      abi::__cxa_demangle(typeid(T).name(), nullptr, nullptr, nullptr), std::free);
  const std::string name = full.get();
  return name.substr(name.rfind(':') + 1);
}

template <class T>
Json schema_of(Json& definitions);

// Open to other members, since a later labbench may add some within one version.
template <class T>
Json object_schema(Json& definitions) {
  Json schema{{"type", "object"}};
  T().members([&]<class Member>(const char* name, const Member& /*member*/) {
    schema["properties"][name] = schema_of<Member>(definitions);
    if (!json::kIs<Member, std::optional>) schema["required"].push_back(name);
  });
  return schema;
}

template <class... Kinds>
Json variant_schema(const std::variant<Kinds...>& /*variant*/, Json& definitions) {
  Json schema{{"type", "object"}};
  ((schema["properties"][std::string(Kinds::kName)] = schema_of<Kinds>(definitions)), ...);
  (schema["oneOf"].push_back({{"required", Json::array({Kinds::kName})}}), ...);
  return schema;
}

// Follows json::write, case by case.
template <class T>
Json schema_of(Json& definitions) {
  if constexpr (std::is_same_v<T, bool>) {
    return {{"type", "boolean"}};
  } else if constexpr (std::is_unsigned_v<T>) {
    return {{"type", "integer"}, {"minimum", 0}};
  } else if constexpr (std::is_arithmetic_v<T>) {
    return {{"type", std::is_integral_v<T> ? "integer" : "number"}};
  } else if constexpr (std::is_same_v<T, std::string>) {
    return {{"type", "string"}};
  } else if constexpr (std::is_enum_v<T>) {
    return {{"enum", names_of(T())}};
  } else if constexpr (std::is_same_v<T, Fields>) {
    return Json::parse(
        R"({"type": "object", "additionalProperties": {"type": ["number", "string"]}})");
  } else if constexpr (std::is_same_v<T, std::vector<double>>) {
    return Json::parse(R"({"type": "array", "items": {"type": ["number", "null"]}})");
  } else if constexpr (json::kIs<T, std::optional>) {
    return schema_of<typename T::value_type>(definitions);
  } else if constexpr (json::kIs<T, std::vector>) {
    return {{"type", "array"}, {"items", schema_of<typename T::value_type>(definitions)}};
  } else if constexpr (json::kIs<T, std::variant>) {
    return variant_schema(T(), definitions);
  } else {
    definitions[type_name<T>()] = object_schema<T>(definitions);
    return {{"$ref", "#/$defs/" + type_name<T>()}};
  }
}

// Titles and descriptions are written in the file, and the rest comes from the structs.
Json record_schema(const Json& committed) {
  Json definitions;
  Json schema = object_schema<RunRecord>(definitions);
  schema["$schema"] = "https://json-schema.org/draft/2020-12/schema";
  schema["$defs"] = definitions;
  const Json printed = Json::parse(print_record({}));
  for (const auto& [name, value] : printed.items()) {
    if (schema["properties"].contains(name)) continue;
    schema["properties"][name] = name == "id" ? Json{{"type", "string"}} : Json{{"const", value}};
    schema["required"].push_back(name);
  }
  const Json leaves = committed.flatten();
  for (const auto& [path, text] : leaves.items()) {
    const Json::json_pointer place(path);
    if ((path.ends_with("/description") || path.ends_with("/title")) &&
        schema.contains(place.parent_pointer()))
      schema[place] = text;
  }
  return schema;
}

// With the types that an editor's YAML parser would give the scalars.
Json json_of(const yaml::Node& node) {
  if (node.kind == yaml::Node::Kind::null) return nullptr;
  if (node.kind == yaml::Node::Kind::scalar) {
    const Json plain = Json::parse(node.text, nullptr, false);
    return !node.quoted && (plain.is_number() || plain.is_boolean()) ? plain : Json(node.text);
  }
  Json all = node.kind == yaml::Node::Kind::list ? Json::array() : Json::object();
  for (const auto& item : node.items) all.push_back(json_of(*item));
  for (const auto& [key, value] : node.members) all[key->text] = json_of(*value);
  return all;
}

// The names that a refusal offers in place of an unknown one.
Names offered_by(const std::function<void()>& attempt) {
  Names names;
  try {
    attempt();
  } catch (const InputError& error) {
    constexpr std::string_view kLead = ", among ";
    const std::string_view message = error.what();
    const std::size_t at = message.find(kLead);
    if (at == std::string_view::npos) return names;
    for (const auto name : split(message.substr(at + kLead.size()), ','))
      names.emplace(trimmed(name));
  }
  return names;
}

// The ? stands for the unknown name.
Names offered_in(std::string text) {
  text.replace(text.find('?'), 1, kUnknown);
  if (!text.starts_with("sweeps")) text += "\nsweeps: {workload: gemm, shape: 8x8}";
  return offered_by([&] { plan_of(text); });
}

Names keys_of(const Json& object) {
  Names keys;
  for (const auto& [key, value] : object.items()) keys.insert(key);
  return keys;
}

class Schemas : public Workspace {
 protected:
  [[nodiscard]] const Json& at(const std::string& pointer) const {
    return sweep_schema.at(Json::json_pointer(pointer));
  }

  [[nodiscard]] Finished validate(const std::string& schema, const std::string& files) const {
    return sh("/usr/bin/python3 -m jsonschema -o pretty $(printf -- '-i %s ' " + files + ") '" +
              schema + "' 2>&1");
  }

  const Json sweep_schema = Json::parse(read_file(kSweepSchema));
};

// LABBENCH_UPDATE_SNAPSHOTS=1 rewrites the file; read the change before committing it.
TEST_F(Schemas, TheRecordsIsWhatTheStructsSay) {
  const Json schema = record_schema(Json::parse(read_file(kRecordSchema)));
  if (std::getenv("LABBENCH_UPDATE_SNAPSHOTS") != nullptr)
    folder.write(kRecordSchema, schema.dump(2) + "\n");
  EXPECT_EQ(Json::diff(Json::parse(read_file(kRecordSchema)), schema), Json::array());
}

TEST_F(Schemas, RealRecordsAreValidAndADamagedOneIsNot) {
  folder.write("labbench.yaml", R"(
output: out
roofs: off
defaults: {rounds: 1}
sweeps:
  - {workload: gemm, shape: 37x50, isa: [avx2, neon]}
  - {workload: command, argv: [sh, -c, 'echo 1; exit {code}'], with: {code: [0, 1]}, metrics: {one: (1)}}
)");
  folder.write("a.json", R"([{"model_filename": "a.gguf", "model_size": 1000, "n_threads": 1,
      "n_prompt": 0, "n_gen": 10, "avg_ts": 1, "samples_ns": [200000000]}])");
  output_of(
      "labbench run labbench.yaml; labbench import a.json --output imported && cp '" LABBENCH_SOURCE
      "'/tests/data/record-*.json .");
  ASSERT_EQ(record_files().size(), 4);
  const Finished real = validate(kRecordSchema, "out/local/*.json imported/*/*.json record-*.json");
  EXPECT_EQ(real.status, 0) << real.out;

  Json damaged = Json::parse(read_file(folder.path() / "record-v1-gemm.json"));
  damaged["measurements"][0]["rounds"][0]["turns"][0].erase("calls");
  folder.write("damaged.json", damaged.dump());
  EXPECT_TRUE(contains(validate(kRecordSchema, "damaged.json").out, "'calls' is a required"));
}

TEST_F(Schemas, EachSectionOfTheSweepFileHasTheKeysThatItsReaderAllows) {
  for (const auto& [pointer, text] : std::map<std::string, std::string>{
           {"", "?: 1"},
           {"/$defs/device", "devices: {a: {?: 1}}"},
           {"/$defs/report", "report: {?: 1}"},
           {"/$defs/report_table", "report: {tables: {a: {?: 1}}}"},
           {"/$defs/report_figure", "report: {figures: {a: {?: 1}}}"},
           {"/$defs/report_macro", "report: {macros: {a: {?: 1}}}"},
           {"/$defs/ssh", "devices: {a: {ssh: {?: 1}}}"},
           {"/$defs/new_pod", "devices: {a: {kubernetes: {?: 1}}}"},
           {"/$defs/existing_pod", "devices: {a: {kubernetes: {pod: p, ?: 1}}}"},
           {"/$defs/requests", "devices: {a: {kubernetes: {image: i, requests: {?: 1}}}}"},
           {"/$defs/named_kernel", "kernels: {a: {?: 1}}"},
           {"/$defs/libraries", "kernels: {a: {library: {?: 1}}}"},
           {"/$defs/named_model", "models: {a: {?: 1}}"},
           {"/$defs/metric", "sweeps: {workload: command, argv: [a], metrics: {m: {?: 1}}}"}}) {
    EXPECT_EQ(keys_of(at(pointer + "/properties")), offered_in(text)) << text;
    EXPECT_EQ(at(pointer + "/additionalProperties"), false) << text;
  }
  EXPECT_EQ(at("/$defs/device/properties/agent/anyOf/0/enum").get<Names>(),
            offered_in("devices: {a: {agent: ?}}"));
}

TEST_F(Schemas, EachWorkloadHasTheKeysOfItsRules) {
  const auto own_keys = [](const WorkloadRules& rules) {
    Names keys(rules.extra_keys.begin(), rules.extra_keys.end());
    for (const Parameter& parameter : rules.parameters) keys.insert(parameter.name);
    if (rules.has_baselines()) keys.insert("baseline");
    return keys;
  };
  // Only this workload has few enough keys for a refusal to list them all.
  Names shared = offered_in("sweeps: {workload: command, ?: 1}");
  for (const std::string& key : own_keys(*find_workload("command"))) shared.erase(key);
  Names names;
  Names all;
  ASSERT_EQ(at("/$defs/sweep/allOf").size(), workloads().size());
  for (const WorkloadRules& rules : workloads()) {
    const Json& rule = at("/$defs/sweep/allOf")[names.size()];
    Names keys = own_keys(rules);
    keys.insert(shared.begin(), shared.end());
    all.insert(keys.begin(), keys.end());
    keys.insert("<<");
    EXPECT_EQ(rule.at("then").at("propertyNames").at("enum").get<Names>(), keys) << rules.name;
    names.emplace(rules.name);
  }
  EXPECT_EQ(at("/$defs/workload/anyOf/0/enum").get<Names>(), names);
  EXPECT_EQ(keys_of(at("/$defs/sweep/properties")), all);
  EXPECT_EQ(keys_of(at("/properties/defaults/properties")), all);
}

TEST_F(Schemas, EachParameterHasTheChoicesOfItsReaderAndExamplesThatItTakes) {
  for (const WorkloadRules& rules : workloads()) {
    for (const Parameter& parameter : rules.parameters) {
      const Json& schema = at("/$defs/" + parameter.name);
      const Json::json_pointer choices("/anyOf/0/anyOf/0/enum");
      if (schema.contains(choices)) {
        EXPECT_EQ(schema.at(choices).get<Names>(),
                  offered_by([&] { parameter.read(kUnknown, {}); }));
      }
      for (const std::string& example : schema.value("examples", Names()))
        EXPECT_NO_THROW(parameter.read(example, {})) << parameter.name << ": " << example;
    }
  }
}

TEST_F(Schemas, SweepFilesThatLabbenchTakesAreValidHoweverTheyAreSpelt) {
  const std::string odd = R"(
x-base: &base {workload: " GEMM", shape: 7168 X 2048}
.other: [1]
name: 2027
seed: [1, 2]
sensors: false
kernels:
models: {m: {on_device: /m, labels: {quant: 4}}}
devices:
  a:
  b: {ssh: {host: h, port: "22", jump: j}, agent: Static, env: {A: 1}}
  c: {kubernetes: {image: i, cpu: 0.5, tolerations: {key: k}, requests: }, replicas: 2}
  d: {kubernetes: {pod: p}}
  e: {command: [env, 1]}
defaults: {argv: never used}
sweeps:
  - {<<: *base, cache: [WARM, cold], isa: AVX-512, cores: [[0, 1], 2], interleave: [], exclude: {device: a}}
  - {workload: Command, argv: [a, 1], with: {n: [1, true]}, metrics: {x: /a, y: {regex: (1)}}, files: []}
  - {workload: llama.cpp, model: m, mode: Latency, flash_attention: [true, "Off"]}
  - {workload: onnxruntime, model: m, dims: {n: [1, 2]}, batch: none, devices: a}
)";
  EXPECT_NO_THROW(plan_of(odd));
  folder.write("odd.json", json_of(*yaml::parse(odd, "odd.yaml")).dump());
  folder.write("unmerged.json", R"({"sweeps": [{"<<": {"shape": "8x8"}, "workload": "gemm"}]})");
  // Each choice again in capitals, which only the pattern beside its list can match.
  Json capitals;
  for (const auto& [name, schema] : at("/$defs").items()) {
    for (std::string choice : schema.value(Json::json_pointer("/anyOf/0/anyOf/0/enum"), Names())) {
      std::ranges::transform(choice, choice.begin(), ::toupper);
      capitals["sweeps"][name].push_back(choice);
    }
  }
  folder.write("capitals.json", capitals.dump());
  for (const char* name : {"config", "examples"}) {
    for (const auto& file : fs::recursive_directory_iterator(fs::path(LABBENCH_SOURCE) / name)) {
      if (file.path().extension() != ".yaml") continue;
      const Json settings = json_of(*yaml::load(file));
      if (settings.contains("sweeps")) folder.write(file.path().stem() += ".json", settings.dump());
    }
  }
  ASSERT_TRUE(fs::exists(folder.path() / "quickstart.json"));
  const Finished result = validate(kSweepSchema, "*.json");
  EXPECT_EQ(result.status, 0) << result.out;
}

TEST_F(Schemas, SlipsInASweepFileAreInvalid) {
  int count = 0;
  for (const char* text : {"sweeps: {workload: gemm, shape: 8x8, thread: 1}",
                           "sweeps: {workload: Gemm, shape: 8x8, mode: latency}",
                           "sweeps: {workload: gemm, shape: 8x8, cache: [cold, hot]}",
                           "sweeps: {workload: gemm, shape: []}",
                           "sweeps: {workload: command, argv: ls -l}", "name: no-sweeps"}) {
    EXPECT_THROW(plan_of(text), InputError);
    folder.write(std::to_string(++count) + ".json", json_of(*yaml::parse(text, "s.yaml")).dump());
  }
  const std::string report = validate(kSweepSchema, "*.json").out;
  for (; count > 0; --count)
    EXPECT_TRUE(contains(report, "[ValidationError]===(" + std::to_string(count) + ".json)"));
}

}  // namespace
}  // namespace labbench::test
