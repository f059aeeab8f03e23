#include "topology/prices.hpp"

#include "topology/cluster_keys.hpp"
#include "topology/part_figures.hpp"

namespace weft::topology {

PresetShelf power_presets();

namespace {

/// With a key for each kind of part, which PartFigures reads.
template <class Target>
struct PartKeys : KeysOf<Target> {
  explicit PartKeys(Measure measure) {
    // In the order of Hardware.
    constexpr std::array<std::string_view, hardware_names.size()> helps{
        "Of one GPU, with its share of the server",
        "Of one NIC, or by rate",
        "Of one switch, or by the rate of its ports; or under 'port', of each port in use",
        "Of one cable with its optics, or by rate, or by reach: rack, hall and long_haul",
        "Of one port of an optical circuit switch, or by rate. A circuit takes two",
        "Of one switch chip of an NVLink domain, in the forms of 'switch'",
        "Of one NVLink that leaves its node, in the forms of 'cable'"};
    for (std::size_t i = 0; i < helps.size(); ++i) {
      const auto kind = static_cast<Hardware>(i);
      this->add(hardware_names.at(i), type::field(figure_form(kind, measure)), helps.at(i));
    }
  }
};

struct PriceKeys : PartKeys<Prices> {
  PriceKeys() : PartKeys(Measure::price) {}

  Key<double> years =
      add("years", type::number(0.01, 100).or_else(4),
          "Over which the parts are written off, for the cost of a token", &Prices::years);
  Key<double> kwh =
      add("kwh", type::number(0, 1e10), "Of a kilowatt-hour, for the cost of a token");
};

struct PowerKeys : PartKeys<PowerFigures> {
  PowerKeys() : PartKeys(Measure::power) {}

  Key<const Preset*> preset = add("preset", type::preset(power_presets()),
                                  "Built-in figures for the parts that are left out");
  Key<double> pue = add("pue", type::number(1, 10).or_else(1),
                        "What the building draws for each watt of these parts", &PowerFigures::pue);
};

struct ScaleUpKeys : KeysOf<ScaleUpDesign> {
  Key<int> links_per_gpu =
      add("links_per_gpu", type::integer(1, 1024).or_else(ScaleUpDesign().links_per_gpu),
          "Links that share a GPU's nvlink_bandwidth", &ScaleUpDesign::links_per_gpu);
  Key<int> radix = add("radix", type::integer(4, 8192).or_else(ScaleUpDesign().radix),
                       "Ports on a switch chip. A domain with more GPUs needs a second tier",
                       &ScaleUpDesign::radix);
  Key<int> gpus_per_rack =
      add("gpus_per_rack", type::integer(1).or_else(ScaleUpDesign().gpus_per_rack),
          "As many as copper can join. In a larger domain the links between tiers are optical; "
          "with one tier, all are",
          &ScaleUpDesign::gpus_per_rack);
};

Prices read_prices(const Field& section) {
  const PriceKeys& keys = keys_of<PriceKeys>();
  Prices prices = keys.read(section);
  prices.kwh = keys.kwh.read_if_given(section).value_or(0);
  // The resolved scenario always lists the parts that every network has.
  for (const Hardware kind :
       {Hardware::gpu, Hardware::nic, Hardware::network_switch, Hardware::cable})
    static_cast<void>(section[name_in(hardware_names, kind)].or_else(0));
  prices.parts = std::make_shared<PartFigures>(section, Measure::price);
  return prices;
}

PowerFigures read_power(const Field& section) {
  const PowerKeys& keys = keys_of<PowerKeys>();
  if (section.is_scalar()) {
    const Preset& named = power_presets().named_by(section);
    section.value().assign(Value::map());
    section.value().set(keys.preset, named.name).locate(section.value().location());
  }
  PowerFigures power = keys.read(section);
  const auto is_given = [&section](std::string_view part) { return section[part].present(); };
  if (!section[keys.preset].present() && std::ranges::none_of(hardware_names, is_given))
    section.fail("no part has a figure; give some, or add 'preset: typical'");
  if (const auto preset = keys.preset.read_if_given(section)) {
    // A part's figure is replaced whole, since its forms do not mix.
    const Value shipped = (*preset)->parse();
    for (const Value& part : shipped.find("power")->children())
      static_cast<void>(section[part.key()].or_else(part));
    power.gpus_at_limit = !section[name_in(hardware_names, Hardware::gpu)].present();
  }
  power.parts = std::make_shared<PartFigures>(section, Measure::power);
  return power;
}

}  // namespace

PowerFigures typical_power() {
  Value document = Value::map();
  document.set("power", "typical");
  return read_power(Field(document)["power"]);
}

Type<Prices> prices_type() {
  return {{form::section<PriceKeys>()}, read_prices};
}

Type<PowerFigures> power_type() {
  return {{form::any_of({type::preset(power_presets()).traits.form, form::section<PowerKeys>()})},
          read_power};
}

Type<ScaleUpDesign> scale_up_type() {
  return {{form::section<ScaleUpKeys>()},
          [](const Field& section) { return keys_of<ScaleUpKeys>().read(section); }};
}

}  // namespace weft::topology
