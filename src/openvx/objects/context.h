// What a program's objects share: types, kernels, the log, and an OpenCL queue.
#pragma once

#include <map>
#include <mutex>
#include <string_view>

#include "openvx/objects/reference.h"

struct _cl_context;
struct _cl_command_queue;

namespace keener::vx {

/// The longest side of a convolution and of a non-linear filter's mask.
inline constexpr vx_size longest_filter = 15;
inline constexpr vx_size longest_flow_window = 31;
inline constexpr vx_size most_axes = 8;

/// Refuses a mode that is not a border's.
vx_border_t checked_border(const Setting& setting);

class Context : public Reference {
 public:
  struct OpenCl {
    std::shared_ptr<_cl_context> context;
    std::shared_ptr<_cl_command_queue> queue;
  };

  Context();

  /// The last release takes along every object that the application has left.
  void release() override;
  void query(const Query& query) override;
  void set(const Setting& setting) override;

  vx_reference error_object(vx_status status);
  void log(Reference& subject, vx_status status, const char* message);
  void set_log(vx_log_callback_f callback);

  vx_enum register_struct(vx_size size, std::string_view name);
  /// Of a number or a structure. Refuses any other type.
  vx_size size_of(vx_enum type);
  std::string struct_name(vx_enum type);
  vx_enum struct_named(std::string_view name);

  /// Either may be null, and is then made when first needed.
  void adopt_opencl(_cl_context* context, _cl_command_queue* queue);
  const OpenCl& opencl();

  /// The graphs' layer fills this in, and answers the queries about kernels.
  class Kernels {
   public:
    virtual ~Kernels() = default;
    virtual void query(const Query& query) = 0;
  };
  std::unique_ptr<Kernels> kernels;

  vx_border_t immediate_border{.mode = VX_BORDER_UNDEFINED};
  std::atomic<bool> measures_performance = false;

 private:
  struct UserStruct {
    vx_size size;
    std::string name;
  };

  /// Recursive, since the log's callback runs under it.
  std::recursive_mutex mutex_;
  vx_log_callback_f log_ = nullptr;
  bool is_logging_ = false;
  vx_enum border_policy_ = VX_BORDER_POLICY_DEFAULT_TO_UNDEFINED;
  std::map<vx_status, std::shared_ptr<ErrorObject>> errors_;
  std::vector<UserStruct> structs_;
  OpenCl opencl_;
};

}  // namespace keener::vx
