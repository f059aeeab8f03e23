#pragma once

// The keys of the section `collectives`.

#include <string>
#include <vector>

#include "collectives/profile_keys.hpp"
#include "collectives/settings.hpp"
#include "core/key_types.hpp"

namespace weft::collectives {

/// A rule leaves a choice to the library with this word, as it does by leaving the key out.
inline constexpr std::string_view automatic = "auto";

template <class T>
Type<T> or_automatic(Type<T> type) {
  type.traits.form = form::any_of({type.traits.form, form::words({std::string(automatic)})});
  return type;
}

/// The name of an algorithm, or the path of its file.
Form algorithm_form();

struct RuleKeys : KeysOf<Rule> {
  Key<std::string> group =
      add("group", type::text(), "Only this kind of group, such as tp or dp", &Rule::group);
  Key<Operation> op =
      add("op", type::choice<Operation>(operation_names), "Only this operation", &Rule::operation);
  Key<Bytes> min_size = add("min_size", type::size(), "Only from this size");
  Key<Bytes> max_size = add("max_size", type::size(), "Only up to this size");
  Key<Field> algorithm = add("algorithm", or_automatic(type::field(algorithm_form())),
                             "A built-in algorithm, or the path of an algorithm file");
  Key<Protocol> protocol =
      add("protocol", or_automatic(type::choice<Protocol>(protocol_names)), "NCCL's protocol");
  Key<int> channels = add("channels", or_automatic(type::integer(1, 64)),
                          "The channels, or thread blocks, among which the data are divided");
};

struct SettingsKeys : KeysOf<CollectiveSettings> {
  Key<Library> library = add("library", type::choice<Library>(library_names),
                             "What chooses algorithms: nccl, rccl on AMD's GPUs, an inference "
                             "engine, or best, which takes the quickest and is the default on "
                             "direct networks");
  Key<bool> pxn = add("pxn", type::flag().or_else(true),
                      "Whether a GPU may send through another's NIC, to stay on a rail",
                      &CollectiveSettings::pxn);
  Key<Bytes> buffer_size = add("buffer_size", type::size().or_else("4MiB"),
                               "What one connection may have in flight, as NCCL_BUFFSIZE");
  Key<std::vector<Field>> rules =
      add("rules", type::list_of(type::section<RuleKeys>()).or_else(Value::list()),
          "Overrides of the library's choices. The first match wins");
  Key<Field> profile = add("profile", type::field(profile_form()).or_else(Value::map()),
                           "What the library achieves on this hardware");
};

}  // namespace weft::collectives
