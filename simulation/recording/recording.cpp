#include "simulation/recording/recording.hpp"

namespace weft::simulation {
namespace {

void take_in(TierHeat::Cell& cell, std::int64_t links, const backends::LinkResult& hottest) {
  if (cell.links == 0 || hottest.mean_utilisation > cell.hottest.mean_utilisation) {
    cell.hottest = hottest;
  }
  cell.links += links;
}

Value span_fields(const Span& span) {
  Value fields = Value::map();
  fields.set("from_s", span.from.seconds());
  fields.set("to_s", span.to.seconds());
  if (!span.name.empty()) fields.set("name", span.name);
  Value& busy = fields.set("busy_s", Value::map());
  for (std::size_t i = 0; i < span.busy.size(); ++i) {
    if (span.busy.at(i) != 0) busy.set(activity_names.at(i), span.busy.at(i));
  }
  return fields;
}

Value lane_fields(const Overview::Lane& lane) {
  Value fields = Value::map();
  fields.set("name", lane.name);
  fields.set("transfers", lane.transfers);
  Value& spans = fields.set("spans", Value::list());
  for (const Span& span : lane.strip.spans()) spans.push(span_fields(span));
  return fields;
}

Value memory_step_fields(const Envelope::Step& step) {
  Value fields = Value::map();
  fields.set("at_s", step.at.seconds());
  fields.set("highest_bytes", step.highest * (1_GiB).real());
  fields.set("last_bytes", step.last * (1_GiB).real());
  return fields;
}

Value cell_fields(const TierHeat::Cell& cell) {
  Value fields = Value::map();
  fields.set("links", cell.links);
  fields.set("hottest", cell.hottest.name());
  fields.set("mean_utilisation", cell.hottest.mean_utilisation);
  fields.set("peak_utilisation", cell.hottest.peak_utilisation.value_or(0));
  fields.set("capacity_bytes_per_s", cell.hottest.capacity.bytes_per_second());
  return fields;
}

}  // namespace

void TierHeat::add(const backends::LinkResult& link) {
  if (links == links_per_cell * std::ssize(cells)) {
    if (cells.size() == most_cells) {
      std::vector<Cell> halved(most_cells / 2);
      for (std::size_t i = 0; i < most_cells; ++i) {
        take_in(halved[i / 2], cells[i].links, cells[i].hottest);
      }
      cells = std::move(halved);
      links_per_cell *= 2;
    }
    cells.emplace_back();
  }
  take_in(cells.back(), 1, link);
  ++links;
}

RunRecording::RunRecording(RunOptions& options)
    : trace_(options), joint_(also_tell(overview_, options)) {
  options.on_link = [this, other = std::move(options.on_link)](const backends::LinkResult& link) {
    if (other) other(link);
    heat_[link.tier].add(link);
    wire_loads_.add(link);
  };
}

Value RunRecording::ranks() const {
  Value ranks = Value::list();
  for (const Overview::Rank& rank : overview_.ranks()) {
    Value& fields = ranks.push(Value::map());
    fields.set("rank", rank.number);
    fields.set("title", rank.title);
    Value& lanes = fields.set("lanes", Value::list());
    for (const Overview::Lane& lane : rank.lanes) lanes.push(lane_fields(lane));
    Value& memory = fields.set("memory", Value::list());
    for (const Envelope::Step& step : rank.memory.steps()) memory.push(memory_step_fields(step));
  }
  return ranks;
}

Value RunRecording::heat() const {
  Value tiers = Value::map();
  for (const auto& [name, heat] : heat_) {
    Value& tier = tiers.set(name, Value::map());
    tier.set("links", heat.links);
    Value& cells = tier.set("cells", Value::list());
    for (const TierHeat::Cell& cell : heat.cells) cells.push(cell_fields(cell));
  }
  return tiers;
}

}  // namespace weft::simulation
