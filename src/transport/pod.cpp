#include "src/transport/pod.h"

#include <fmt/format.h>

#include "agent/protocol/json.h"
#include "src/transport/bootstrap.h"

namespace labbench {
namespace {

using json::Json;

// As kubectl would read the YAML.
Json to_json(const yaml::Node& node) {
  if (node.kind == yaml::Node::Kind::scalar) {
    const Json typed = Json::parse(node.text, nullptr, false);
    return !node.quoted && (typed.is_boolean() || typed.is_number_integer()) ? typed
                                                                             : Json(node.text);
  }
  Json json = node.kind == yaml::Node::Kind::list ? Json::array() : Json::object();
  for (const auto& item : node.items) json.push_back(to_json(*item));
  for (const auto& [key, value] : node.members) json[key->text] = to_json(*value);
  return json;
}

Json as_texts(const Fields& fields) {
  Json json = Json::object();
  for (const auto& [name, value] : fields) json[name] = to_text(value);
  return json;
}

std::string text_at(const Json& json, const char* pointer) {
  return json.value(Json::json_pointer(pointer), std::string());
}

Json list_at(const Json& json, const char* pointer) {
  return json.value(Json::json_pointer(pointer), Json::array());
}

std::optional<Failure> container_trouble(const Json& status) {
  const std::string waiting = text_at(status, "/state/waiting/reason");
  const std::string message = text_at(status, "/state/waiting/message");
  if (waiting.find("Image") != std::string::npos) {
    return Failure{Reason::transport, fmt::format("the image {} cannot be pulled ({}: {}); check "
                                                  "its name, and that the nodes may pull it",
                                                  text_at(status, "/image"), waiting, message)};
  }
  if (waiting.ends_with("Error"))
    return Failure{Reason::transport, "its container cannot start: " + message};
  const std::string ended = text_at(status, "/state/terminated/reason");
  if (ended == "OOMKilled") {
    return Failure{Reason::out_of_memory,
                   "the pod was OOMKilled; raise its memory limit, or use a smaller size"};
  }
  if (ended == "StartError") {
    return Failure{Reason::transport, "its container cannot start; the image needs sh and sleep: " +
                                          text_at(status, "/state/terminated/message")};
  }
  if (!ended.empty())
    return Failure{Reason::transport, "the pod's container ended (" + ended + ")"};
  return std::nullopt;
}

}  // namespace

std::string pod_manifest(const KubernetesAccess& access, const std::string& name,
                         const std::string& owner) {
  // The first wait is for the host to connect.
  const std::string life = fmt::format(
      "trap exit TERM; sleep 30 & wait; echo >{0}; while rm {0}; do sleep 30 & wait; done; exit 0",
      kPodLease);
  Json volumes = Json::array({{{"name", "labbench"}, {"emptyDir", Json::object()}}});
  Json mounts = Json::array({{{"name", "labbench"}, {"mountPath", kPodFolder}}});
  for (const yaml::Node& node : access.volumes) {
    Json volume = to_json(node);
    volume.emplace("name", fmt::format("volume-{}", volumes.size()));
    mounts.push_back({{"name", volume["name"]},
                      {"mountPath", volume["mount_path"]},
                      {"readOnly", volume.value("read_only", Json(false))}});
    volume.erase("mount_path");
    volume.erase("read_only");
    volumes.push_back(volume);
  }
  Json tolerations = Json::array();
  for (const yaml::Node& node : access.tolerations) tolerations.push_back(to_json(node));
  const Json container{
      {"name", "agent"},
      {"image", access.image},
      {"command", {"sh", "-c", life}},
      {"resources", {{"limits", as_texts(access.limits)}, {"requests", as_texts(access.requests)}}},
      {"securityContext", {{"allowPrivilegeEscalation", false}}},
      {"volumeMounts", mounts}};
  const Json spec{{"restartPolicy", "Never"},
                  // The same in every pod, so that a new pod is not a new environment.
                  {"hostname", "labbench"},
                  {"terminationGracePeriodSeconds", 0},
                  {"automountServiceAccountToken", false},
                  {"nodeSelector", as_texts(access.node_selector)},
                  {"tolerations", tolerations},
                  {"volumes", volumes},
                  {"containers", Json::array({container})}};
  const Json labels{{"app.kubernetes.io/managed-by", "labbench"}, {"labbench/owner", owner}};
  return json::dump({{"apiVersion", "v1"},
                     {"kind", "Pod"},
                     {"metadata", {{"name", name}, {"labels", labels}}},
                     {"spec", spec}});
}

PodState read_pod_state(std::string_view json, const std::optional<std::string>& container) {
  const Json pod = Json::parse(json, nullptr, false);
  PodState state;
  if (!pod.is_object() || pod.contains("/metadata/deletionTimestamp"_json_pointer)) {
    state.gone = true;
    state.trouble = {Reason::transport, "the pod is gone: it was deleted, or evicted by a drain"};
    return state;
  }
  if (const std::string node = text_at(pod, "/spec/nodeName"); !node.empty()) state.node = node;
  for (const Json& condition : list_at(pod, "/status/conditions")) {
    if (text_at(condition, "/reason") == "Unschedulable")
      state.unscheduled = text_at(condition, "/message");
  }
  for (const Json& status : list_at(pod, "/status/containerStatuses")) {
    if (text_at(status, "/name") != container.value_or(text_at(pod, "/spec/containers/0/name")))
      continue;
    state.running = status.contains("/state/running"_json_pointer);
    state.trouble = container_trouble(status);
  }
  const std::string reason = text_at(pod, "/status/reason");
  if (reason == "Evicted") {
    state.trouble = {Reason::transport, "the pod was evicted: " + text_at(pod, "/status/message")};
  } else if (!state.trouble && text_at(pod, "/status/phase") == "Failed") {
    state.trouble = {Reason::transport,
                     "the pod failed: " + reason + " " + text_at(pod, "/status/message")};
  }
  return state;
}

}  // namespace labbench
