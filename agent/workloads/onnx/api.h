#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

#include "kernels/loader/shared_library.h"

namespace labbench::agent::onnx {

// Positions in ONNX Runtime's table of functions, which only ever grows at its end.
enum class Function : std::uint8_t {
  get_error_message = 2,
  create_env = 3,
  disable_telemetry_events = 6,
  create_session = 7,
  run = 9,
  create_session_options = 10,
  set_session_graph_optimization_level = 23,
  set_intra_op_num_threads = 24,
  session_get_input_count = 30,
  session_get_output_count = 31,
  session_get_input_type_info = 33,
  session_get_input_name = 36,
  session_get_output_name = 37,
  create_tensor_as_ort_value = 48,
  is_tensor = 50,
  get_tensor_mutable_data = 51,
  cast_type_info_to_tensor_info = 55,
  get_tensor_element_type = 60,
  get_dimensions_count = 61,
  get_dimensions = 62,
  get_symbolic_dimensions = 63,
  get_tensor_shape_element_count = 64,
  get_tensor_type_and_shape = 65,
  get_allocator_with_default_options = 78,
  get_value = 80,
  get_value_count = 81,
  release_value = 96,
  get_available_providers = 125,
  add_session_config_entry = 130,
  append_tensorrt = 170,
  create_tensorrt_options = 171,
  append_cuda = 204,
  create_cuda_options = 205,
  append_provider = 216,
};

using Handle = void*;

// The device's library. Only a worker uses it, so what is made once is left to the end of that.
class Api {
 public:
  // Throws kernels::Unsupported.
  Api();

  // The arguments must have the very types that the function takes. Throws std::runtime_error.
  template <class... Arguments>
  void operator()(Function function, Arguments... arguments) const {
    if (Handle status = at<Handle(Arguments...)>(function)(arguments...))
      throw std::runtime_error(at<const char*(Handle)>(Function::get_error_message)(status));
  }

  // For a function whose last argument is its result.
  template <class Result = Handle, class... Arguments>
  [[nodiscard]] Result get(Function function, Arguments... arguments) const {
    Result result{};
    (*this)(function, arguments..., &result);
    return result;
  }

  void release(Handle value) const { at<void(Handle)>(Function::release_value)(value); }

  [[nodiscard]] const std::string& path() const { return library_.path(); }
  [[nodiscard]] const std::string& version() const { return version_; }

 private:
  template <class Signature>
  [[nodiscard]] Signature* at(Function function) const {
    return reinterpret_cast<Signature*>(table_[static_cast<std::size_t>(function)]);
  }

  kernels::SharedLibrary library_;
  void* const* table_;
  std::string version_;
};

}  // namespace labbench::agent::onnx
