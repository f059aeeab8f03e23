#include "workload/program/file/transfers.hpp"

#include <algorithm>
#include <cstdlib>

#include <fmt/core.h>

#include "core/text.hpp"
#include "workload/program/file/keys.hpp"

namespace weft::workload::program_file {
namespace {

int read_position(const Field& field, const Seats& seats) {
  const int position = field.integer(0);
  if (position >= seats.smallest_group) {
    field.fail(fmt::format("{} is outside the group, whose positions are 0 to {}", position,
                           seats.smallest_group - 1));
  }
  return position;
}

Peer read_relative_peer(const Field& field, std::string offset_text, const Seats& seats) {
  std::erase(offset_text, ' ');
  const auto offset = offset_text.empty() ? 0 : to_integer(offset_text);
  if (offset == 0) field.fail("a rank cannot exchange a message with itself");
  if (!offset || offset_text.find_first_of("+-") != 0) {
    field.fail(fmt::format("expected an offset such as self+1, found '{}'", field.text()));
  }
  if (*offset <= -seats.smallest_group || *offset >= seats.smallest_group) {
    field.fail(fmt::format("'{}' goes right round a group of {}", field.text(),
                           counted(seats.smallest_group, "rank")));
  }
  return {.position = static_cast<int>(*offset), .relative = true};
}

Peer read_peer(const Field& field, const Seats& seats) {
  const std::string text = field.text();
  if (text.starts_with(own_position)) {
    return read_relative_peer(field, text.substr(own_position.size()), seats);
  }
  if (text.find_first_of("+-") == 0 || !to_integer(text)) {
    field.fail(fmt::format(
        "expected a position in the group, such as 0, or an offset, such as self+1; found '{}'",
        text));
  }
  const int position = read_position(field, seats);
  if (const auto own = seats.rank_at.find(position); own != seats.rank_at.end()) {
    field.fail(fmt::format("position {} is rank {} itself", position, own->second));
  }
  return {.position = position};
}

void read_pair_sizes(const Field& matrix, const Seats& seats, collectives::Collective& collective) {
  const auto one_per_rank = [&](const Field& list) {
    std::vector<Field> items = list.items();
    for (const int size : {seats.smallest_group, seats.largest_group}) {
      if (std::ssize(items) == size) continue;
      list.fail(fmt::format("expected one item for each of the group's {}, found {}",
                            counted(size, "rank"), items.size()));
    }
    return items;
  };
  collectives::PairSizes sizes;
  for (const Field& row : one_per_rank(matrix)) {
    std::vector<Bytes>& sent = sizes.emplace_back();
    Bytes sum;
    for (const Field& size : one_per_rank(row)) sum += sent.emplace_back(size.bytes());
    collective.size = std::max(collective.size, sum);
  }
  collective.pair_sizes = std::make_shared<const collectives::PairSizes>(std::move(sizes));
}

float read_pressure(const Field& entry) {
  return static_cast<float>(op_keys().pressure.read_if_given(entry).value_or(0));
}

op::Message read_message(const Field& entry, const Key<Bytes>& verb, const Key<Field>& peer,
                         const Seats& seats) {
  return {.group = seats.family,
          .peer = read_peer(entry[peer], seats),
          .tag = op_keys().tag.read_if_given(entry).value_or(0),
          .size = verb.read(entry),
          .pressure = read_pressure(entry)};
}

}  // namespace

op::Communicate read_collective(const Field& entry, collectives::Operation operation,
                                const Seats& seats) {
  const OpKeys& keys = op_keys();
  op::Communicate result{.group = seats.family,
                         .collective = {.operation = operation},
                         .pressure = read_pressure(entry)};
  const Field size = entry[to_string(operation)];
  if (operation == collectives::Operation::alltoall && size.is_list()) {
    read_pair_sizes(size, seats, result.collective);
  } else {
    result.collective.size = size.bytes();
  }
  if (const Field root = entry[keys.root]; root.present()) {
    if (!collectives::has_root(operation)) root.fail("only broadcast and reduce have a root");
    result.collective.root = read_position(root, seats);
  }
  result.duration = keys.duration.read_if_given(entry);
  return result;
}

op::Message read_send(const Field& entry, const Seats& seats) {
  const OpKeys& keys = op_keys();
  op::Message message = read_message(entry, keys.send, keys.to, seats);
  if (keys.buffered.read_if_given(entry).value_or(false)) {
    message.kind = op::Message::Kind::buffered_send;
  }
  return message;
}

op::Message read_receive(const Field& entry, const Seats& seats) {
  op::Message message = read_message(entry, op_keys().receive, op_keys().from, seats);
  message.kind = op::Message::Kind::receive;
  return message;
}

}  // namespace weft::workload::program_file
