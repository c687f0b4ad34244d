#include "profile/layer/pending.h"

#include <array>
#include <utility>

namespace keener::layer {
namespace {

/// For a program that seldom waits: so many commands come between two looks.
constexpr std::size_t commands_between_harvests = 256;

}  // namespace

TraceText Pending::text_of(std::string_view text) {
  const std::scoped_lock lock(mutex_);
  const auto [entry, is_new] = texts_.try_emplace(std::string(text));
  if (is_new) entry->second = log_.add_text(text);
  return entry->second;
}

void Pending::add_queue(cl_command_queue queue, cl_device_id device) {
  std::array<char, 256> name{};
  driver_.clGetDeviceInfo(device, CL_DEVICE_NAME, name.size() - 1, name.data(), nullptr);
  const std::scoped_lock lock(mutex_);
  // A text of its own, which is what tells two queues of one device apart.
  queues_[queue].name = log_.add_text(name[0] != '\0' ? name.data() : "OpenCL");
}

void Pending::add(cl_command_queue handle, const Command& command) {
  std::unique_lock lock(mutex_);
  Queue& queue = queues_[handle];
  if (queue.commands.empty() && !queue.is_in_harvest) busy_.push_back(&queue);
  queue.commands.push_back(command);
  const bool is_due = queue.commands.size() % commands_between_harvests == 0;
  lock.unlock();
  if (is_due) harvest();
}

void Pending::harvest() {
  std::unique_lock lock(mutex_);
  if (busy_.empty()) return;
  const std::vector<Queue*> queues = std::exchange(busy_, {});
  for (Queue* queue : queues) queue->is_in_harvest = true;
  std::deque<Command> taken;
  for (Queue* queue : queues) {
    taken.swap(queue->commands);
    const TraceText name = queue->name;
    lock.unlock();
    while (!taken.empty() && log_if_ended(taken.front(), name)) taken.pop_front();
    lock.lock();
    taken.insert(taken.end(), queue->commands.begin(), queue->commands.end());
    taken.swap(queue->commands);
    taken.clear();
    queue->is_in_harvest = false;
    if (!queue->commands.empty()) busy_.push_back(queue);
  }
}

bool Pending::log_if_ended(const Command& command, TraceText queue) const {
  cl_int status = CL_COMPLETE;
  driver_.clGetEventInfo(command.event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof(status), &status,
                         nullptr);
  if (status > CL_COMPLETE) return false;
  TraceEvent event{command.kind, command.name, 0, 0, {queue, command.id, 0, command.amount}};
  const auto read = [&](cl_profiling_info moment, std::int64_t& time) {
    return driver_.clGetEventProfilingInfo(command.event, moment, sizeof(time), &time, nullptr) ==
           CL_SUCCESS;
  };
  if (read(CL_PROFILING_COMMAND_QUEUED, event.values[2]) &&
      read(CL_PROFILING_COMMAND_START, event.start) && read(CL_PROFILING_COMMAND_END, event.end)) {
    log_.add(event);
  }
  driver_.clReleaseEvent(command.event);
  return true;
}

}  // namespace keener::layer
