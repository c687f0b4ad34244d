// report.html: the files in page/, around the recording as JSON.
#include <fmt/format.h>

#include "profile/embedded.h"
#include "profile/result_folder.h"

namespace keener::profile {
namespace {

/// Appends `"name":[...],` with an item for each of `items`.
void add_list(std::string& text, std::string_view name, const auto& items, const auto& item_of) {
  fmt::format_to(std::back_inserter(text), R"("{}":[)", name);
  for (const auto& item : items) fmt::format_to(std::back_inserter(text), "{},", item_of(item));
  if (text.back() == ',') text.pop_back();
  text += "],";
}

std::string subject_text(const Subject& subject) {
  const std::string note =
      subject.step ? fmt::format("{} -> {}\n{}, {}\n{}", subject.step->detail, subject.step->shape,
                                 subject.step->device, subject.step->schedule,
                                 fmt::join(subject.step->nodes, ", "))
                   : "";
  const bool is_modelled = subject.step && subject.step->modelled_operations > 0;
  return fmt::format(R"({{"kind":"{}","name":{},"note":{},"isModelled":{}}})",
                     name_of(subject.kind), json_string(subject.name), json_string(note),
                     is_modelled);
}

std::string series_text(const Series& series) {
  const Metric& metric = series.metric();
  std::string text = "{";
  add_list(text, "starts", series.points(),
           [](const Metric::Point& point) { return point.time.begin; });
  add_list(text, "ends", series.points(),
           [](const Metric::Point& point) { return point.time.end; });
  add_list(text, "values", series.points(), [](const Metric::Point& point) { return point.value; });
  return text + fmt::format(R"("group":{},"name":{},"unit":{}}})", json_string(metric.device),
                            json_string(metric.name), json_string(metric.unit));
}

/// The spans are columns, lane after lane. Each has its gap since the start of the one before,
/// which is a much shorter number than its start.
std::string timeline_text(const Recording& recording, std::span<const Lane> lanes) {
  std::vector<const Span*> spans;
  std::vector<int64_t> places(recording.spans.size());
  for (const Lane& lane : lanes) {
    for (const int index : lane.spans) {
      places[index] = std::ssize(spans);
      spans.push_back(&recording.spans[index]);
    }
  }
  std::string text = "{";
  add_list(text, "lanes", lanes, [&](const Lane& lane) {
    return fmt::format(
        R"({{"group":{},"name":{},"count":{}}})", json_string(recording.group_name(*lane.track)),
        json_string(lane.number == 0 ? recording.track_name(*lane.track) : ""), lane.spans.size());
  });
  add_list(text, "subjects", recording.subjects, subject_text);
  add_list(text, "series", recording.readings.series,
           [](const auto& entry) { return series_text(entry.second); });
  int64_t latest = 0;
  add_list(text, "gaps", spans, [&](const Span* span) {
    return span->time.begin - std::exchange(latest, span->time.begin);
  });
  add_list(text, "lengths", spans, [](const Span* span) { return span->time.size(); });
  add_list(text, "subjectOf", spans, [](const Span* span) { return span->subject; });
  add_list(text, "amounts", spans, [](const Span* span) { return span->amount; });
  add_list(text, "otherTimes", spans, [](const Span* span) { return span->other_time; });
  add_list(text, "causes", spans,
           [&](const Span* span) { return span->cause < 0 ? -1 : places[span->cause]; });
  text.back() = '}';
  return text;
}

}  // namespace

std::string page_text(const Recording& recording, std::span<const Lane> lanes,
                      const Summary& summary) {
  // Each element is empty in the markup. They are filled in its order, so nothing is read twice.
  std::string_view markup = page_markup();
  std::string page;
  const auto fill = [&](std::string_view opening, std::string_view contents) {
    const std::size_t end = markup.find(opening) + opening.size();
    (page += markup.substr(0, end)) += contents;
    markup.remove_prefix(end);
  };
  fill("<style>", page_style());
  fill(R"(id="summary-data">)", summary_text(summary));
  fill(R"(id="timeline-data">)", timeline_text(recording, lanes));
  fill("<script>", page_script());
  return page += markup;
}

}  // namespace keener::profile
