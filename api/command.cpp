#include "api/command.hpp"

#include "core/file_listener.hpp"
#include "core/text.hpp"

namespace weft::api {

const Command& find_command(std::string_view name) {
  std::vector<std::string> names;
  for (const Command& command : all_commands()) {
    if (command.name == name) return command;
    names.push_back(command.name);
  }
  throw InputError(unknown_name("command", name, names));
}

Value run(const Command& command, Value request, Context& context) {
  const Request checked(command.options, std::move(request));
  for (const Option& option : command.options) {
    if (option.kind == Option::Kind::output && checked.has(option.name())) {
      context.files.expect_output(option.name(), checked.text(option.name()));
    }
  }
  const FileListener guard(
      [&context](FileUse use, const std::string& path) { context.files.record(use, path); });
  context.check_stop();
  return command.run(checked, context);
}

}  // namespace weft::api
