#pragma once

// The keys inside a program file's `groups` and `programs`.

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "core/key_types.hpp"
#include "workload/program/program.hpp"
#include "workload/program/rank_groups.hpp"

namespace weft::workload::program_file {

Type<Part> part_type();
/// A list of operations.
Type<Field> ops_type();
/// A position in a group, or an offset from one's own.
Type<Field> peer_type();
/// One size, or one for each pair of ranks.
Type<Field> pair_sizes_type();
/// A pressure or a sensitivity.
Type<double> factor_type();

struct GroupKeys : KeyTable {
  Key<Field> members =
      add("members", rank_groups_type().required(), "One group, or a list of disjoint groups");
  Key<Part> part = add("part", part_type(), "Where waiting for a transfer is counted");
  Key<Part> waiting_part =
      add("waiting_part", part_type(), "Where waiting for another member is counted");
};

struct CounterKeys : KeysOf<PassCounter> {
  static constexpr int least = -std::numeric_limits<int>::max();

  Key<std::string> name = add("name", type::text(), "In the trace; by default its key");
  Key<int> first = add("first", type::integer(least).or_else(0), "The number of the first pass",
                       &PassCounter::first);
  Key<int> step =
      add("step", type::integer(least).or_else(1), "What each pass adds", &PassCounter::step);
  Key<std::int64_t> period =
      add("period", type::long_integer(0).or_else(0),
          "The passes after which it starts again; 0 for never", &PassCounter::period);
};

struct ProgramKeys : KeyTable {
  Key<Field> ranks =
      add("ranks", type::indices().required(), "The ranks that run it, such as 0-7,16");
  Key<std::string> name = add("name", type::text(), "For results and the trace");
  Key<std::vector<std::string>> streams =
      add("streams", type::one_or_more(type::text()),
          "The only streams that it may use, the main one first");
  Key<Field> counters = add("counters", type::field(form::map_of(form::section<CounterKeys>())),
                            "How the passes of loops are numbered in the trace");
  Key<Field> ops = add("ops", ops_type().required(), "Its operations, in order");
};

/// The keys of an entry that has one verb, which says what it is, and the options of that verb.
class VerbTable : public KeyTable {
 public:
  using Names = std::vector<std::string_view>;

  [[nodiscard]] const Names& verbs() const { return verbs_; }
  /// Refuses any key of the entry that does not go with its verb.
  void check_options(const Field& entry, std::string_view verb) const;

 protected:
  template <class T>
  Key<T> add_verb(std::string_view name, Type<T> type, std::string_view help) {
    verbs_.push_back(name);
    keys_by_verb_.push_back({name});
    return add(name, std::move(type), help);
  }
  template <class T>
  Key<T> add_option(std::string_view name, Type<T> type, const Names& verbs,
                    std::string_view help) {
    allow(name, verbs);
    return add(name, std::move(type), help);
  }
  void allow(std::string_view key, const Names& verbs);
  [[nodiscard]] Names all_but(const Names& excluded) const;

 private:
  [[nodiscard]] std::size_t index_of(std::string_view verb) const;

  Names verbs_;
  std::vector<Names> keys_by_verb_;
};

/// The verbs of the collectives, and these.
VerbTable::Names collectives_and(VerbTable::Names others = {});

struct OpKeys : VerbTable {
  OpKeys() { allow(block, {repeat}); }

  Key<Time> compute = add_verb("compute", type::time(), "Runs a kernel");
  Key<Time> delay = add_verb("delay", type::time(), "Does nothing, as when waiting for the host");
  Key<Bytes> all_reduce = add_verb("all_reduce", type::size(), "A collective of this whole buffer");
  Key<Bytes> all_gather = add_verb("all_gather", type::size(), "A collective of this whole output");
  Key<Bytes> reduce_scatter =
      add_verb("reduce_scatter", type::size(), "A collective of this whole input");
  Key<Field> alltoall =
      add_verb("alltoall", pair_sizes_type(),
               "All that one rank sends; or a matrix of sizes, with a row for each sender");
  Key<Bytes> broadcast = add_verb("broadcast", type::size(), "A collective from the root");
  Key<Bytes> reduce = add_verb("reduce", type::size(), "A collective to the root");
  Key<Bytes> sendrecv = add_verb("sendrecv", type::size(), "Every rank sends this to the next");
  Key<Bytes> send = add_verb("send", type::size(), "A message to one member");
  Key<Bytes> receive = add_verb("receive", type::size(), "A message from one member");
  Key<Field> batch =
      add_verb("batch", ops_type(), "Posts sends and receives together, and waits for them all");
  Key<Bytes> flow = add_verb("flow", type::size(), "Starts raw traffic to a rank and goes on");
  Key<Bytes> copy_to_host = add_verb("copy_to_host", type::size(), "Copies over the host link");
  Key<Bytes> copy_to_gpu = add_verb("copy_to_gpu", type::size(), "Copies over the host link");
  Key<Bytes> allocate = add_verb("allocate", type::size(), "Adds to the memory in use");
  Key<Bytes> free = add_verb("free", type::size(), "Takes from the memory in use");
  Key<std::string> record = add_verb("record", type::text(), "Marks an event on this stream");
  Key<std::string> wait = add_verb("wait", type::text(), "Waits for an event");
  Key<std::int64_t> repeat =
      add_verb("repeat", type::long_integer(0), "Runs ops or a block this many times");
  Key<std::string> block = add_verb("block", type::text(), "Runs a named block");

  Key<Field> ops = add_option("ops", ops_type(), {repeat, block}, "What a repeat runs");
  Key<std::string> counter = add_option("counter", type::text(), {repeat, block},
                                        "Numbers a repeat's passes in the trace");
  Key<std::string> category =
      add_option("category", type::text(), {compute}, "Of a kernel, for the trace");
  Key<Part> part =
      add_option("part", part_type(), {compute, delay}, "Where a kernel or delay is counted");
  Key<double> sensitivity = add_option("sensitivity", factor_type(), {compute},
                                       "How much communication slows this kernel");
  Key<Field> to =
      add_option("to", peer_type(), {send, flow},
                 "A position in the group, or an offset such as self+1. For a flow, a rank");
  Key<Field> from = add_option("from", peer_type(), {receive},
                               "A position in the group, or an offset such as self-1");
  Key<int> id = add_option("id", type::integer(0), {flow}, "A flow's number in results");
  Key<int> traffic_class =
      add_option("class", type::integer(0, op::traffic_classes - 1), {flow},
                 "A flow's traffic class. As packets, a higher one goes first");
  Key<std::string> group = add_option("group", type::text(), collectives_and({send, receive}),
                                      "The group of a transfer; by default all ranks");
  Key<int> root = add_option("root", type::integer(0), collectives_and(),
                             "For broadcast and reduce, a position in the group");
  Key<Time> duration = add_option("duration", type::time(), collectives_and(),
                                  "A collective's time, in place of the network's");
  Key<int> tag = add_option("tag", type::integer(std::numeric_limits<int>::min()), {send, receive},
                            "A send matches a receive with the same tag");
  Key<bool> buffered = add_option("buffered", type::flag(), {send},
                                  "Whether a send goes on without waiting for its receive");
  Key<double> pressure = add_option("pressure", factor_type(), collectives_and({send, receive}),
                                    "How much this transfer slows kernels");
  Key<std::string> stream = add_option("stream", type::text(), all_but({repeat, block}),
                                       "The stream that it runs on; by default the main one");
  Key<std::string> name = add_option("name", type::text(), all_but({batch}), "For the trace");
};

inline const OpKeys& op_keys() {
  return keys_of<OpKeys>();
}

/// What a file of programs holds. A `workload` section may hold the same itself.
template <class Table>
struct ContentKeys : Table {
  Key<Field> groups = this->add("groups",
                                type::field(form::map_of(form::any_of(
                                    {rank_groups_type().traits.form, form::section<GroupKeys>()}))),
                                "Named groups of ranks");
  Key<Field> blocks = this->add("blocks", type::field(form::map_of(ops_type().traits.form)),
                                "Named lists of operations that any program may run");
  Key<std::vector<Field>> programs =
      this->add("programs", type::list_of(type::section<ProgramKeys>()),
                "A rank runs at most one, and idles if it has none");
  Key<Part> idle_part = this->add(
      "idle_part", part_type(),
      "The part of the breakdown for the time after a rank's last operation; by default other");
};

struct ProgramFileKeys : ContentKeys<KeyTable> {
  Key<int> version = add("version", type::integer(1, 1), "The version of the file's format");
};

}  // namespace weft::workload::program_file
