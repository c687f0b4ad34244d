// An OpenCL program with a fault planted in it: planted CASE [ROUNDS]
//
// It prints the nanoseconds that each round's calls took, and the rounds' result.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <string_view>
#include <thread>
#include <vector>

namespace {

using Clock = std::chrono::steady_clock;

constexpr const char* source = R"(
  __kernel void count(__global float* data, int rounds) {
    float value = data[get_global_id(0)], noise = get_global_id(0);
    for (int round = 0; round < rounds; ++round) noise = noise * 0.5f + 1;
    data[get_global_id(0)] = value + (noise >= 0);
  })";

void require(cl_int status) {
  if (status == CL_SUCCESS) return;
  std::fprintf(stderr, "OpenCL gave %d\n", status);
  std::exit(1);
}

class Job {
 public:
  Job() {
    cl_platform_id platform = nullptr;
    cl_device_id device = nullptr;
    require(clGetPlatformIDs(1, &platform, nullptr));
    require(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr));
    cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    queue_ = clCreateCommandQueueWithProperties(context, device, nullptr, nullptr);
    buffer_ =
        clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 4 * data_.size(), data_.data(), nullptr);
    const char* text = source;
    cl_program program = clCreateProgramWithSource(context, 1, &text, nullptr, nullptr);
    require(clBuildProgram(program, 1, &device, "", nullptr, nullptr));
    kernel_ = clCreateKernel(program, "count", nullptr);
    require(clSetKernelArg(kernel_, 0, sizeof(cl_mem), static_cast<void*>(&buffer_)));
  }

  void count(std::size_t items, int rounds) {
    // OpenCL does not let threads set one kernel's arguments at once.
    std::call_once(has_rounds_,
                   [&] { require(clSetKernelArg(kernel_, 1, sizeof(rounds), &rounds)); });
    require(
        clEnqueueNDRangeKernel(queue_, kernel_, 1, nullptr, &items, nullptr, 0, nullptr, nullptr));
  }
  void write() {
    require(clEnqueueWriteBuffer(queue_, buffer_, CL_TRUE, 0, 4 * data_.size(), data_.data(), 0,
                                 nullptr, nullptr));
  }
  float read(std::size_t items) {
    require(clEnqueueReadBuffer(queue_, buffer_, CL_TRUE, 0, 4 * items, data_.data(), 0, nullptr,
                                nullptr));
    return data_[0];
  }
  void finish() { require(clFinish(queue_)); }

  /// A refused command, a map, and an event that the program keeps and then drops.
  void do_odd_things() {
    const std::size_t past_end = 8 * all_items;
    if (clEnqueueReadBuffer(queue_, buffer_, CL_TRUE, past_end, 4, data_.data(), 0, nullptr,
                            nullptr) == CL_SUCCESS)
      std::exit(1);
    cl_event event = nullptr;
    void* mapped = clEnqueueMapBuffer(queue_, buffer_, CL_FALSE, CL_MAP_READ, 0, 64, 0, nullptr,
                                      &event, nullptr);
    require(clWaitForEvents(1, &event));
    require(clReleaseEvent(event));
    require(clEnqueueUnmapMemObject(queue_, buffer_, mapped, 0, nullptr, &event));
    require(clReleaseEvent(event));
  }

  static constexpr std::size_t all_items = 1 << 22;

 private:
  std::vector<float> data_ = std::vector<float>(all_items);
  cl_command_queue queue_;
  cl_mem buffer_;
  cl_kernel kernel_;
  std::once_flag has_rounds_;
};

void do_round(std::string_view fault, Job& job) {
  if (fault == "starved") {
    for (const auto end = Clock::now() + std::chrono::milliseconds(8); Clock::now() < end;)
      continue;
  }
  if (fault == "transfers") job.write();
  if (fault == "odd") job.do_odd_things();
  const bool is_tiny = fault == "tiny" || fault == "threads";
  job.count(is_tiny ? 1 : 1024, is_tiny ? 1 : fault == "sound" ? 20'000 : 200);
  if (fault == "transfers") job.read(Job::all_items);
  if (fault == "starved" || fault == "crash" || fault == "threads") job.finish();
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view fault = argc > 1 ? argv[1] : "sound";
  const long rounds = argc > 2 ? std::strtol(argv[2], nullptr, 10) : 20;
  Job job;
  do_round(fault, job);
  job.finish();

  const Clock::time_point start = Clock::now();
  {
    std::vector<std::jthread> threads(fault == "threads" ? 3 : 1);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        for (long round = 1; round < rounds; ++round) do_round(fault, job);
      });
    }
  }
  const float result = job.read(1);
  if (fault == "crash") std::raise(SIGKILL);
  const std::chrono::duration<double, std::nano> took = Clock::now() - start;
  std::printf("%.0f %.0f\n", took.count() / static_cast<double>(rounds), result);
}
