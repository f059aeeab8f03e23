#include "tools/cli/command_line.hpp"

#include <algorithm>
#include <new>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "core/text.hpp"
#include "tools/cli/command.hpp"
#include "tools/cli/examples.hpp"
#include "tools/report/document.hpp"

namespace weft {
namespace {

constexpr int run_failed = 1;
constexpr int bad_input = 2;

std::vector<Command> all_commands() {
  std::vector<Command> commands{run_command(),    collective_command(), calibrate_command(),
                                score_command(),  topology_command(),   presets_command(),
                                sweep_command(),  simai_command(),      search_command(),
                                compare_command()};
  for (Command& command : commands) {
    command.options.push_back({"--json", "", "Print one JSON document and nothing else"});
  }
  return commands;
}

std::string key_of(const Option& option) {
  return std::string(split(option.names, ',').back());
}

/// As in "-busbw", which CLI11 would read as "-b usbw".
bool is_long_with_one_dash(std::string_view name) {
  return name.size() > 2 && name[0] == '-' && name[1] >= 'a' && name[1] <= 'z' && name[2] != ',';
}

std::string for_parser(const std::string& name) {
  return is_long_with_one_dash(name) ? "-" + name : name;
}

/// Such a command gives up "-b8" for "-b 8".
bool takes_long_with_one_dash(const Command& command) {
  return std::ranges::any_of(command.options, is_long_with_one_dash, &Option::names);
}

/// The parser's text, with the command's options as users write them.
std::string for_users(std::string text, const Command& command) {
  for (const Option& option : command.options) {
    const std::size_t at = text.find("-" + option.names + " ");
    if (is_long_with_one_dash(option.names) && at != std::string::npos) {
      text.erase(at, 1).insert(text.find("  ", at), " ");  // the columns stay in line
    }
  }
  return text;
}

/// The example is not the parser's footer, whose lines newer versions of CLI11 break.
std::string help_for(const Command& command, const CLI::App& app) {
  return std::string(trim(for_users(app.help(), command))) +
         "\n\nExample:" + show_example(command.example) + "\n";
}

void declare(const Option& option, CLI::App& app) {
  const bool positional = !option.names.starts_with('-');
  if (!positional && option.value.empty()) {
    app.add_flag(for_parser(option.names))->description(option.help);
    return;
  }
  using Count = Option::Count;
  CLI::Option* declared = app.add_option(for_parser(option.names))->description(option.help);
  declared->type_name(option.value);
  declared->required(option.count == Count::required || option.count == Count::at_least_one);
  if (option.count == Count::any || option.count == Count::at_least_one) {
    declared->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
    if (positional) declared->expected(1, -1)->allow_extra_args();
  }
}

void refuse_unknown_options(const Command& command, const std::vector<std::string>& words) {
  std::vector<std::string> valid{"--help"};
  for (const Option& option : command.options) {
    if (option.names.starts_with('-')) valid.push_back(key_of(option));
  }
  for (const std::string& word : words) {
    if (word == "--") return;
    const std::string name = word.substr(0, word.find('='));
    const bool is_long = name.starts_with("--") ||
                         (takes_long_with_one_dash(command) && is_long_with_one_dash(name));
    if (is_long && std::ranges::count(valid, name) == 0) {
      throw InputError(unknown_name("option", name, valid));
    }
  }
}

int dispatch(std::vector<std::string> words, Console& console) {
  const std::vector<Command> commands = all_commands();
  CLI::App app("Weft simulates the networks and collectives of GPU clusters.", "weft");
  app.set_version_flag("--version", "weft " + std::string(weft_version()));
  app.require_subcommand(1);
  std::vector<std::string> names;
  for (const Command& command : commands) {
    CLI::App* sub = app.add_subcommand(command.name, command.summary);
    for (const Option& option : command.options) declare(option, *sub);
    names.push_back(command.name);
  }
  if (words.empty()) throw InputError("name a command\n" + app.help());

  const auto chosen = std::ranges::find(commands, words.front(), &Command::name);
  if (chosen != commands.end()) {
    refuse_unknown_options(*chosen, words);
    if (takes_long_with_one_dash(*chosen)) std::ranges::transform(words, words.begin(), for_parser);
  } else if (!words.front().starts_with('-')) {
    throw InputError(unknown_name("command", words.front(), names));
  }
  try {
    std::ranges::reverse(words);
    app.parse(words);
  } catch (const CLI::CallForVersion& version) {
    console.print(std::string(version.what()) + "\n");
    return 0;
  } catch (const CLI::CallForHelp&) {
    console.print(chosen != commands.end() ? help_for(*chosen, app) : app.help());
    return 0;
  } catch (const CLI::ParseError& error) {
    throw InputError(std::string(error.what()) + "; see --help");
  }
  if (chosen == commands.end()) throw InputError("the command must come first; see --help");

  std::map<std::string, std::vector<std::string>> given;
  for (const Option& option : chosen->options) {
    const std::string key = key_of(option);
    given[key] = app.get_subcommand(chosen->name)->get_option(for_parser(key))->results();
  }
  return chosen->run(Arguments(std::move(given)), console);
}

}  // namespace

int run_command_line(std::vector<std::string> words, Console& console) {
  try {
    return dispatch(std::move(words), console);
  } catch (const InputError& error) {
    console.error(error.what());
    return bad_input;
  } catch (const RunError& error) {
    console.error(error.what());
  } catch (const std::bad_alloc&) {
    console.error("out of memory");
  } catch (const std::exception& error) {
    console.error(std::string("this is a bug in Weft; please report it: ") + error.what());
  }
  return run_failed;
}

}  // namespace weft
