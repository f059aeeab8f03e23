#include "simulation/campaign_spec.hpp"

#include "core/key_types.hpp"

namespace weft::simulation {
namespace {

struct MtbfKeys : KeyTable {
  std::array<Key<double>, failing_part_names.size()> parts{
      add("gpu", type::long_time(), "Of one GPU. Its failure stops the job"),
      add("node", type::long_time(),
          "Of the rest of one node, such as its CPUs and NVLink. Its failure stops the job"),
      add("nic", type::long_time(), "Of one NIC"),
      add("link", type::long_time(), "Of one cable of the network"),
      add("switch", type::long_time(), "Of one switch of the network")};
};

struct CheckpointKeys : KeyTable {
  Key<double> time = add("time", type::long_time().or_else(0), "How long training stops for one");
  Key<std::optional<double>> interval =
      add("interval", type::or_word("auto", type::long_time()),
          "The training between two checkpoints. With auto it is Daly's best, and at least a step");
};

struct CampaignKeys : KeysOf<CampaignSpec> {
  Key<double> tokens = add("tokens", type::number(1, 1e21).required(), "To train on, such as 15e12",
                           &CampaignSpec::tokens);
  Key<Field> mtbf =
      add("mtbf", type::section<MtbfKeys>().or_else(Value::map()),
          "The mean time between failures of one part. One that is left out never fails");
  Key<Field> checkpoint =
      add("checkpoint", type::section<CheckpointKeys>().or_else(Value::map()), "How work is saved");
  Key<double> restart_time = add("restart_time", type::long_time().or_else(0),
                                 "From a failure until training goes on from the last checkpoint",
                                 &CampaignSpec::restart_time);
  Key<double> repair_time = add("repair_time", type::long_time().or_else("24h"),
                                "How long a part stays dead", &CampaignSpec::repair_time);
  Key<std::optional<int>> spares =
      add("spares", type::or_word("unlimited", type::integer(0)),
          "Nodes that stand by. The job waits while more than so many of its own are under repair");
};

CampaignSpec read_campaign(const Field& section) {
  const CampaignKeys& keys = keys_of<CampaignKeys>();
  CampaignSpec spec = keys.read(section);
  spec.where = section.where();
  spec.spares = keys.spares.read(section);
  const Field mtbf = keys.mtbf.read(section);
  for (std::size_t part = 0; const Key<double>& key : keys_of<MtbfKeys>().parts) {
    const std::optional<double> seconds = key.read_if_given(mtbf);
    if (seconds && *seconds < 1)
      mtbf[key].fail("the least is 1s; leave it out for a part that never fails");
    spec.failure_rates.at(part++) = seconds ? 1 / *seconds : 0;
  }
  const Field checkpoint = keys.checkpoint.read(section);
  spec.checkpoint_time = keys_of<CheckpointKeys>().time.read(checkpoint);
  spec.checkpoint_interval = keys_of<CheckpointKeys>().interval.read(checkpoint);
  return spec;
}

}  // namespace

Type<CampaignSpec> campaign_type() {
  return {{form::section<CampaignKeys>()}, read_campaign};
}

}  // namespace weft::simulation
