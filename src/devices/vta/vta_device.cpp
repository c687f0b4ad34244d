#include "devices/vta/vta_device.h"

#include <unistd.h>

#include <set>

#include "base/memory.h"
#include "devices/vta/compiler/adapt.h"
#include "devices/vta/compiler/emit.h"
#include "devices/vta/queue.h"

namespace keener::vta {
namespace {

constexpr std::string_view fingerprint_start = "VTA 0.0.2 in modelled time";
/// How many of the estimate's favourites the tuner gets to measure.
constexpr std::size_t favourites = 8;

std::string fingerprint_of(const Speeds& speeds) {
  return fmt::format("{}, {} MHz, {} GB/s, {}", fingerprint_start, speeds.megahertz,
                     speeds.gigabytes_per_second,
                     speeds.units == Units::parallel ? "parallel" : "serial");
}

class LayerStep : public Step {
 public:
  LayerStep(const Layer& layer, Routine routine)
      : routine_(std::move(routine)),
        images_(layer.images),
        residual_input_(layer.residual_input),
        image_blocks_{layer.input.image, layer.residual.image, layer.output.image} {}

  void run(const StepContext& context) const override {
    const std::span<const DeviceAddress> given = context.on_device;
    CardQueue::Operands operands{
        given.front(), residual_input_ ? given[*residual_input_] : DeviceAddress(), given.back()};
    for (int64_t image = 0; image < images_; ++image) {
      dynamic_cast<CardQueue&>(*context.queue).add(routine_, operands);
      for (std::size_t i = 0; i < operands.size(); ++i) {
        operands[i].byte_offset += image_blocks_[i] * lanes;
      }
    }
  }

  [[nodiscard]] std::size_t table_bytes() const override {
    return std::span(routine_.lines).size_bytes();
  }

 private:
  Routine routine_;
  int64_t images_;
  std::optional<std::size_t> residual_input_;
  std::array<int64_t, CardQueue::Operands().size()> image_blocks_;
};

class VtaDevice : public Device, DeviceMemory {
 public:
  VtaDevice(std::shared_ptr<Workspace> workspace, std::unique_ptr<Device> host)
      : workspace_(std::move(workspace)), host_(std::move(host)) {}

  [[nodiscard]] std::string name() const override { return "vta"; }

  [[nodiscard]] Target target() const override {
    // A program runs on one core, whatever the host's threads.
    return {fingerprint_of(speeds()), 1, present_kernel_version};
  }

  [[nodiscard]] int64_t cache_bytes() const override { return 0; }
  [[nodiscard]] DeviceMemory* own_memory() override { return this; }
  void adapt(Graph& graph) const override { adapt_graph(graph); }

  [[nodiscard]] Modelled modelled() const override {
    // The load and the store module move data at the same time.
    return {speeds().hertz(), 2 * lanes * lanes,
            std::min<double>(speeds().bytes_per_cycle(), 2 * burst_bytes)};
  }

  [[nodiscard]] std::optional<Terms> terms(const Workload& workload) const override {
    const std::optional<Layer> layer = Layer::of(workload);
    return layer && can_be_tiled(*layer) ? std::optional(layer->terms) : std::nullopt;
  }

  [[nodiscard]] std::optional<Terms> link_terms(const Workload& /*workload*/) const override {
    return std::nullopt;
  }

  [[nodiscard]] Schedule best_guess(const Workload& workload) const override {
    return likeliest_tilings(layer_of(workload), 1).at(0).schedule();
  }

  [[nodiscard]] bool accepts(const Workload& workload, const Schedule& schedule) const override {
    const Tiling tiling = Tiling::of(schedule);
    return schedule == tiling.schedule() && fits(layer_of(workload), tiling);
  }

  [[nodiscard]] std::vector<Schedule> neighbours(const Workload& workload,
                                                 const Schedule& present) const override {
    const Layer layer = layer_of(workload);
    std::vector<Schedule> schedules;
    for (const auto& tilings :
         {likeliest_tilings(layer, favourites), tilings_beside(layer, Tiling::of(present))}) {
      for (const Tiling& tiling : tilings) {
        const Schedule schedule = tiling.schedule();
        if (schedule != present && std::ranges::count(schedules, schedule) == 0) {
          schedules.push_back(schedule);
        }
      }
    }
    return schedules;
  }

  std::unique_ptr<Step> build(const Workload& workload, const Schedule& schedule,
                              Constants constants) override {
    const Layer layer = layer_of(workload);
    Packed packed = pack(layer, workload, constants);
    Assembler assembler;
    emit_layer(layer, Tiling::of(schedule), packed, assembler);
    return std::make_unique<LayerStep>(
        layer, std::move(assembler).finish(*workspace_, keep(std::move(packed.bytes))));
  }

  [[nodiscard]] std::size_t weight_bytes() const override {
    std::size_t bytes = host_->weight_bytes();
    for (const std::shared_ptr<Region>& region : weights_) bytes += region->contents.size();
    return bytes;
  }

 private:
  /// Of a workload that it has terms for.
  static Layer layer_of(const Workload& workload) {
    std::optional<Layer> layer = Layer::of(workload);
    if (!layer) fail(ErrorKind::unsupported, "the VTA does not take this {}", workload.op);
    return *std::move(layer);
  }

  [[nodiscard]] const Speeds& speeds() const { return workspace_->link().facts().speeds; }

  /// Weights stay on the card for as long as the model does, whichever plans come and go.
  std::shared_ptr<Region> keep(std::vector<uint8_t> bytes) {
    return *weights_.insert(workspace_->share(std::move(bytes))).first;
  }

  static std::vector<uint8_t> bytes_of(const Tensor& tensor) {
    return in_card_form(tensor.data(), tensor.type(), static_cast<int64_t>(tensor.size()));
  }

  Device& host() override { return *host_; }
  [[nodiscard]] std::size_t element_bytes(DataType type) const override { return size_of(type); }

  std::shared_ptr<void> store(const Tensor& tensor) override {
    return workspace_->store(bytes_of(tensor));
  }

  std::shared_ptr<void> share(const std::shared_ptr<Constant>& constant) override {
    return keep(bytes_of(constant->load()));
  }

  void require_usable(void* /*buffer*/, std::size_t /*bytes*/) const override {
    fail(ErrorKind::unsupported, "the VTA takes no buffers from a caller");
  }

  [[nodiscard]] std::unique_ptr<Queue> open_queue() const override {
    return std::make_unique<CardQueue>(workspace_);
  }

  std::shared_ptr<Workspace> workspace_;
  std::unique_ptr<Device> host_;
  std::set<std::shared_ptr<Region>> weights_;
};

}  // namespace

std::shared_ptr<Workspace> open_workspace(const std::string& url, const kernels::Kernels& kernels) {
  static Mutex mutex;
  // A forked child has no use for its parent's connections.
  static std::map<std::pair<pid_t, std::string>, std::weak_ptr<Workspace>> open;
  const std::scoped_lock lock(mutex);
  std::weak_ptr<Workspace>& entry = open[{getpid(), url}];
  std::shared_ptr<Workspace> workspace = entry.lock();
  if (workspace) return workspace;
  CardSettings settings;
  settings.memory_bytes =
      std::min<int64_t>(settings.memory_bytes, static_cast<int64_t>(installed_bytes()));
  entry = workspace = std::make_shared<Workspace>(url.empty() ? open_local_link(settings, kernels)
                                                              : open_remote_link(url));
  return workspace;
}

std::unique_ptr<Device> make_device(std::shared_ptr<Workspace> workspace,
                                    std::unique_ptr<Device> host) {
  return std::make_unique<VtaDevice>(std::move(workspace), std::move(host));
}

std::string own_fingerprint() { return fingerprint_of(Speeds()); }

bool is_fingerprint(std::string_view fingerprint) {
  return fingerprint.starts_with(fingerprint_start);
}

}  // namespace keener::vta
