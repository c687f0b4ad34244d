#include "devices/opencl/kernel.h"

#include "base/error.h"
#include "devices/opencl/binary_cache.h"

namespace keener::opencl {
namespace {

/// Empty if the driver gives none.
std::string binary_of(cl_program program, cl_device_id device) {
  // There is an entry for each of the context's devices, and a caller's may have several.
  const auto get = [&](cl_program_info name, auto& list) {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): two of the lists hold pointers.
    return library().clGetProgramInfo(program, name, list.size() * sizeof(list[0]),
                                      static_cast<void*>(list.data()), nullptr) == CL_SUCCESS;
  };
  const auto count =
      ask<cl_uint>(library().clGetProgramInfo, program, cl_program_info{CL_PROGRAM_NUM_DEVICES});
  std::vector<cl_device_id> devices(count);
  std::vector<std::size_t> sizes(count);
  if (!get(CL_PROGRAM_DEVICES, devices) || !get(CL_PROGRAM_BINARY_SIZES, sizes)) return "";
  std::vector<std::string> binaries(count);
  std::vector<char*> targets;
  for (cl_uint i = 0; i < count; ++i) targets.push_back(binaries[i].assign(sizes[i], 0).data());
  if (!get(CL_PROGRAM_BINARIES, targets)) return "";
  for (cl_uint i = 0; i < count; ++i) {
    if (devices[i] == device) return binaries[i];
  }
  return "";
}

std::string options_for(const KernelSource& source, Starts starts) {
  if (source.is_custom) return "-cl-std=CL1.2";
  // The CPU's kernels flush denormals too. Some drivers print warnings to standard error.
  return fmt::format("-cl-std=CL1.2 -cl-denorms-are-zero -w{}",
                     starts == Starts::aligned ? " -D STARTS_ARE_ALIGNED" : "");
}

}  // namespace

Owned<cl_program> Kernel::load(const std::string& binary, const char* options) const {
  const std::size_t size = binary.size();
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
  Owned<cl_program> program(library().clCreateProgramWithBinary(context_, 1, &hardware_.id, &size,
                                                                &bytes, nullptr, nullptr));
  const bool is_built =
      program && library().clBuildProgram(program.get(), 1, &hardware_.id, options, nullptr,
                                          nullptr) == CL_SUCCESS;
  return is_built ? std::move(program) : nullptr;
}

Owned<cl_program> Kernel::compile(const char* options) const {
  const char* text = source_.text.c_str();
  Owned<cl_program> program =
      create("make a program", library().clCreateProgramWithSource, context_, 1U, &text, nullptr);
  const cl_int status =
      library().clBuildProgram(program.get(), 1, &hardware_.id, options, nullptr, nullptr);
  if (status == CL_BUILD_PROGRAM_FAILURE) {
    fail(source_.is_custom ? ErrorKind::invalid_input : ErrorKind::device,
         "the OpenCL kernel '{}' does not compile on {} ({}):\n{}", source_.name, hardware_.name,
         hardware_.driver,
         ask<std::string>(library().clGetProgramBuildInfo, program.get(), hardware_.id,
                          cl_program_build_info{CL_PROGRAM_BUILD_LOG}));
  }
  check(status, fmt::format("compile the kernel '{}'", source_.name));
  return program;
}

Owned<cl_kernel> Kernel::build(std::size_t argument_count, Starts starts) const {
  const std::string options = options_for(source_, starts);
  const BinaryCache cache = BinaryCache::of_user();
  const std::string key =
      fmt::format("{}\n{}\n{}\n{}", hardware_.name, hardware_.driver, options, source_.text);
  // A user's source may include files, which the key does not cover.
  const bool is_cacheable = source_.text.find("include") == std::string::npos;
  Owned<cl_program> program;
  if (const std::optional<std::string> binary = cache.find(key))
    program = load(*binary, options.c_str());
  if (!program) {
    program = compile(options.c_str());
    if (is_cacheable && cache.make_ready()) {
      const std::string binary = binary_of(program.get(), hardware_.id);
      if (!binary.empty()) cache.add(key, binary);
    }
  }

  cl_int status = CL_SUCCESS;
  Owned<cl_kernel> kernel(library().clCreateKernel(program.get(), source_.name.c_str(), &status));
  if (status == CL_INVALID_KERNEL_NAME) {
    fail(ErrorKind::invalid_input, "the OpenCL source has no kernel '{}'", source_.name);
  }
  check(status, "make a kernel");
  const auto parameters =
      ask<cl_uint>(library().clGetKernelInfo, kernel.get(), cl_kernel_info{CL_KERNEL_NUM_ARGS});
  if (parameters != argument_count) {
    fail(ErrorKind::invalid_input,
         "the OpenCL kernel '{}' has {} parameters, but needs {}: its inputs and then its outputs",
         source_.name, parameters, argument_count);
  }
  return kernel;
}

cl_int Kernel::enqueue(cl_command_queue queue, std::span<const Argument> arguments, WorkSizes sizes,
                       cl_event* event, Starts starts) {
  const Library& functions = library();
  const std::scoped_lock lock(mutex_);
  Owned<cl_kernel>& kernel = kernels_[static_cast<int>(starts)];
  if (!kernel) kernel = build(arguments.size(), starts);
  for (cl_uint i = 0; i < arguments.size(); ++i) {
    const auto set = [&](const auto& value) {
      // NOLINTNEXTLINE(bugprone-sizeof-expression): a buffer is passed as its handle.
      return functions.clSetKernelArg(kernel.get(), i, sizeof(value),
                                      static_cast<const void*>(&value));
    };
    if (const cl_int status = std::visit(set, arguments[i]); status != CL_SUCCESS) return status;
  }
  return functions.clEnqueueNDRangeKernel(
      queue, kernel.get(), sizes.global.size(), nullptr, sizes.global.data(),
      sizes.local.empty() ? nullptr : sizes.local.data(), 0, nullptr, event);
}

}  // namespace keener::opencl
