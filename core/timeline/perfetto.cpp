// Perfetto's own format: smaller than JSON, and quicker to write and to load.

#include <cmath>
#include <functional>
#include <unordered_map>

#include "core/errors.hpp"
#include "core/output_file.hpp"
#include "core/timeline/perfetto.pb.h"
#include "core/timeline/writers.hpp"

namespace weft::inline core {
namespace {

using perfetto::DebugAnnotation;
using perfetto::InternedData;
using perfetto::TracePacket;
using perfetto::TrackDescriptor;
using perfetto::TrackEvent;

/// Numbers the texts of one kind, and defines each in the packet that first uses it.
class InternTable {
 public:
  using Define = InternedData::Text* (InternedData::*)();
  explicit InternTable(Define define) : define_(define) {}

  std::uint64_t iid(std::string_view text, TracePacket& packet) {
    if (const auto known = iids_.find(text); known != iids_.end()) return known->second;
    // Forgetting bounds the memory, at the cost of defining some texts again.
    if (iids_.size() == capacity) iids_.clear();
    iids_.emplace(text, ++last_iid_);
    InternedData::Text* definition = std::invoke(define_, packet.mutable_interned_data());
    definition->set_iid(last_iid_);
    definition->set_name(std::string(text));
    return last_iid_;
  }

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };
  static constexpr std::size_t capacity = 100'000;

  Define define_;
  std::unordered_map<std::string, std::uint64_t, Hash, std::equal_to<>> iids_;
  std::uint64_t last_iid_ = 0;
};

double checked(double number) {
  ensure(std::isfinite(number), "numbers in a trace are finite");
  return number;
}

void set_value(DebugAnnotation& annotation, std::int64_t number) {
  annotation.set_int_value(number);
}
void set_value(DebugAnnotation& annotation, double number) {
  annotation.set_double_value(checked(number));
}
void set_value(DebugAnnotation& annotation, const std::string& text) {
  annotation.set_string_value(text);
}

class PerfettoWriter final : public Timeline {
 public:
  explicit PerfettoWriter(const std::string& path) : file_(path) {
    packet().set_sequence_flags(TracePacket::INCREMENTAL_STATE_CLEARED);
    TrackDescriptor& root = *packet().mutable_track_descriptor();
    root.set_uuid(0);
    root.set_process_ordering(TrackDescriptor::EXPLICIT);
    root.set_thread_ordering(TrackDescriptor::EXPLICIT);
    write_packet();
  }

  Process add_process(std::string_view name) override {
    TrackDescriptor::Process& process = *start_descriptor().mutable_process();
    process.set_pid(last_id_);
    process.set_process_name(std::string(name));
    write_packet();
    return static_cast<Process>(last_id_);
  }

  Track add_track(Process process, std::string_view name) override {
    TrackDescriptor::Thread& thread = *start_descriptor().mutable_thread();
    thread.set_pid(static_cast<int>(process));
    thread.set_tid(last_id_);
    thread.set_thread_name(std::string(name));
    write_packet();
    return static_cast<Track>(last_id_);
  }

  Counter add_counter(Process process, std::string_view name) override {
    TrackDescriptor& descriptor = start_descriptor();
    descriptor.set_parent_uuid(static_cast<std::uint64_t>(process));
    descriptor.set_name(std::string(name));
    descriptor.mutable_counter();
    write_packet();
    return static_cast<Counter>(last_id_);
  }

  void begin(Track track, Time at, const Slice& slice) override {
    TrackEvent& event = start_event(TrackEvent::SLICE_BEGIN, track, at);
    packet().set_sequence_flags(TracePacket::NEEDS_INCREMENTAL_STATE);
    event.set_name_iid(names_.iid(slice.name, packet()));
    if (!slice.category.empty()) event.add_category_iids(categories_.iid(slice.category, packet()));
    for (const SliceArg& arg : slice.args) {
      DebugAnnotation& annotation = *event.add_debug_annotations();
      annotation.set_name_iid(arg_names_.iid(arg.name, packet()));
      std::visit([&](const auto& value) { set_value(annotation, value); }, arg.value);
    }
    if (slice.arrow_out != 0) event.add_flow_ids(slice.arrow_out);
    if (slice.arrow_in != 0) event.add_terminating_flow_ids(slice.arrow_in);
    write_packet();
  }

  void end(Track track, Time at) override {
    start_event(TrackEvent::SLICE_END, track, at);
    write_packet();
  }

  void sample(Counter counter, Time at, double value) override {
    start_event(TrackEvent::COUNTER, counter, at).set_double_counter_value(checked(value));
    write_packet();
  }

  void finish() override { file_.commit(); }

 private:
  TracePacket& packet() { return *trace_.mutable_packet(); }

  /// One number serves as the uuid, the pid or tid, and the place in the viewer's list.
  TrackDescriptor& start_descriptor() {
    TrackDescriptor& descriptor = *packet().mutable_track_descriptor();
    descriptor.set_uuid(++last_id_);
    descriptor.set_sibling_order_rank(last_id_);
    return descriptor;
  }

  TrackEvent& start_event(TrackEvent::Type type, auto track, Time at) {
    packet().set_timestamp(trace_nanoseconds(at));
    TrackEvent& event = *packet().mutable_track_event();
    event.set_type(type);
    event.set_track_uuid(static_cast<std::uint64_t>(track));
    return event;
  }

  void write_packet() {
    packet().set_trusted_packet_sequence_id(1);
    ensure(trace_.SerializeToString(&bytes_), "a packet can be serialised");
    file_.write(bytes_);
    trace_.Clear();  // keeps its memory for the next packet
  }

  OutputFile file_;
  perfetto::Trace trace_;
  std::string bytes_;
  int last_id_ = 0;
  InternTable names_{&InternedData::add_event_names};
  InternTable categories_{&InternedData::add_event_categories};
  InternTable arg_names_{&InternedData::add_debug_annotation_names};
};

}  // namespace

std::unique_ptr<Timeline> open_perfetto(const std::string& path) {
  return std::make_unique<PerfettoWriter>(path);
}

}  // namespace weft::inline core
