#include "profile/roofs.h"

#include <algorithm>
#include <cstring>
#include <latch>
#include <numeric>
#include <thread>

#include "base/cpu_budget.h"
#include "base/memory.h"
#include "base/words.h"
#include "devices/cpu/machine.h"
#include "devices/opencl/roofs.h"
#include "profile/sources/source.h"

namespace keener::profile {
namespace {

/// From within a second cache to beyond any last one.
constexpr std::array<int64_t, 5> traffic_sizes{64 << 10, 512 << 10, 4 << 20, 32 << 20, 256 << 20};

/// What the threads do together in a nanosecond, at best. `prepare` gives each its work, which
/// returns how much it has done.
double best_rate(int threads, const auto& prepare) {
  constexpr int tries = 4;
  constexpr int64_t try_nanoseconds = 4'000'000;
  std::vector<std::array<double, tries>> rates(threads);
  std::vector<decltype(prepare())> works;
  works.reserve(threads);
  for (int thread = 0; thread < threads; ++thread) works.push_back(prepare());
  {
    std::latch warm(threads);
    std::vector<std::jthread> team;
    team.reserve(threads);
    for (int thread = 0; thread < threads; ++thread) {
      team.emplace_back([&, thread] {
        works[thread]();
        warm.arrive_and_wait();
        for (double& rate : rates[thread]) {
          const int64_t start = trace_now();
          double done = 0;
          while (trace_now() - start < try_nanoseconds) done += works[thread]();
          rate = done / static_cast<double>(trace_now() - start);
        }
      });
    }
  }
  double best = 0;
  for (int index = 0; index < tries; ++index) {
    best = std::max(best,
                    std::accumulate(rates.begin(), rates.end(), 0.0,
                                    [&](double sum, const auto& own) { return sum + own[index]; }));
  }
  return best;
}

/// A product of cells that all lie in the first cache.
auto dot_work(const kernels::Kernels& set, void (*dot)(const kernels::DotProduct&), int per_cell) {
  constexpr int64_t rows = 60;
  constexpr int64_t cells = 128;
  constexpr int vectors = 2;
  const int64_t width = int64_t{vectors} * set.lanes;
  return [=, &set, zeros = std::vector<std::uint32_t>(cells * width),
          offsets = std::vector<int64_t>(rows),
          sums = std::vector<std::uint32_t>(rows * width)]() mutable {
    dot({.inputs = reinterpret_cast<const std::uint8_t*>(zeros.data()),
         .row_offsets = offsets.data(),
         .rows = rows,
         .run_offsets = offsets.data(),
         .run_count = 1,
         .run_cells = cells,
         .vectors = vectors,
         .weights = zeros.data(),
         .start = zeros.data(),
         .sums = sums.data(),
         .sums_stride = width,
         .tile_rows = set.tile_rows[vectors]});
    return 2.0 * rows * cells * static_cast<double>(width * per_cell);
  };
}

double traffic_rate(const kernels::Kernels& set, int threads, int64_t size) {
  constexpr int64_t row_floats = 1024;
  const int64_t rows = std::max<int64_t>(size / threads / (row_floats * 4), 2);
  const int64_t bytes = rows * row_floats * 4;
  const auto rate_of = [&](bool copies) {
    return best_rate(threads, [&] {
      return [=, &set, memory = std::vector<float>(rows * row_floats),
              sums = std::vector<float>(rows)]() mutable {
        if (copies) {
          std::memcpy(memory.data(), &memory[memory.size() / 2], bytes / 2);
        } else {
          set.reduce_rows(kernels::Reduction::sum, {memory.data(), row_floats}, {sums.data(), 1},
                          {rows, row_floats}, 1);
        }
        return static_cast<double>(bytes);
      };
    });
  };
  return std::max(rate_of(true), rate_of(false));
}

void measure_cpu(Roof& roof, std::span<const int64_t> sizes) {
  const kernels::Kernels& set = *cpu::Machine::detect(1).kernels;
  const int threads = std::clamp(roof.threads, 1, cpu_budget().threads);
  const auto dot_rate = [&](auto dot, int per_cell) {
    return dot == nullptr ? 0 : best_rate(threads, [&] { return dot_work(set, dot, per_cell); });
  };
  for (auto& [arithmetic, rate] : roof.gigaoperations) {
    if (arithmetic == "int8")
      rate = std::max(dot_rate(set.dots->bytes, 4), dot_rate(set.dots->words, 2));
    if (arithmetic == "bf16") rate = dot_rate(set.dots->bfloats, 2);
    if (arithmetic == "f32")
      rate = best_rate(threads, [&] { return [&] { return set.saturate_multipliers(2000); }; });
  }
  for (const int64_t size : sizes) roof.traffic.push_back({size, traffic_rate(set, threads, size)});
}

void measure_device(Roof& roof) {
  std::vector<int64_t> sizes;
  std::ranges::copy_if(traffic_sizes, std::back_inserter(sizes),
                       [](int64_t size) { return std::cmp_less(8 * size, installed_bytes()); });
  if (roof.device == "cpu") return measure_cpu(roof, sizes);
  constexpr std::string_view prefix = "opencl:";
  const auto index = roof.device.starts_with(prefix)
                         ? whole_number(roof.device.substr(prefix.size()))
                         : std::nullopt;
  if (!index)
    fail(ErrorKind::unsupported, "the program has brought its own queue, on a device unknown");
  const opencl::Peaks peaks = opencl::measure_peaks(*index, sizes);
  roof.gigaoperations = {{"f32", 1e-9 * peaks.operations}};
  // A small copy is over before a GPU has got going, and so says nothing of its caches.
  double best = 0;
  for (std::size_t i = sizes.size(); i-- > 0;) {
    roof.traffic.insert(roof.traffic.begin(),
                        {sizes[i], best = std::max(best, 1e-9 * peaks.bytes[i])});
  }
}

auto is_roof_of(const StepLabel& step) {
  return [&step](const Roof& roof) {
    return roof.device == step.device && (step.device != "cpu" || roof.threads == step.threads);
  };
}

}  // namespace

std::vector<Roof> measure_roofs(Recording& recording) {
  std::vector<Roof> roofs;
  for (const Subject& subject : recording.subjects) {
    if (!subject.step) continue;
    const StepLabel& step = *subject.step;
    const auto found = std::ranges::find_if(roofs, is_roof_of(step));
    Roof& roof = found != roofs.end()
                     ? *found
                     : roofs.emplace_back(step.device, step.device == "cpu" ? step.threads : 1);
    if (step.modelled_operations > 0) roof.traffic = {{0, 1e-9 * step.modelled_bytes}};
    roof.gigaoperations[step.arithmetic] = 1e-9 * step.modelled_operations;
  }
  std::vector<Roof> known;
  for (Roof& roof : roofs) {
    const bool is_modelled = !roof.traffic.empty();
    if (is_modelled || or_note_lack(recording.readings, "the roofs of " + roof.device,
                                    [&] { measure_device(roof); })) {
      known.push_back(std::move(roof));
    }
  }
  return known;
}

std::optional<Ideal> ideal_of(const StepLabel& step, std::span<const Roof> roofs) {
  const auto roof = std::ranges::find_if(roofs, is_roof_of(step));
  if (roof == roofs.end() || roof->traffic.empty()) return std::nullopt;
  const auto peak = roof->gigaoperations.find(step.arithmetic);
  if (peak == roof->gigaoperations.end() || peak->second <= 0) return std::nullopt;
  double gigabytes = roof->traffic.front().gigabytes;
  for (const auto& [size, own] : roof->traffic) {
    if (static_cast<double>(size) <= step.bytes) gigabytes = own;
  }
  return Ideal{step.operations / peak->second, step.bytes / gigabytes};
}

}  // namespace keener::profile
