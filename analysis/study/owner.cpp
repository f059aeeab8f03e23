#include "analysis/study/owner.hpp"

#include <filesystem>

#include "analysis/study/digest.hpp"
#include "analysis/study/named_files.hpp"
#include "core/field.hpp"
#include "core/printable.hpp"
#include "core/text.hpp"
#include "core/yaml.hpp"

namespace weft::analysis {
namespace {

namespace fs = std::filesystem;

constexpr int owner_version = 2;

fs::path real_path(const std::string& path) {
  std::error_code error;
  const fs::path real = fs::weakly_canonical(fs::absolute(path), error);
  return error ? fs::absolute(path) : real;
}

std::string digest_of_study(const Study& study, std::span<const std::string> named_files) {
  Digest digest;
  digest.add(study.name());
  if (study.file->find("recipe") == nullptr) {
    digest.add_content(study.scenario);
  } else {
    digest.add(join(study.overrides, "\n"));  // a later release may correct the recipe itself
  }
  for (const Value& section : study.file->children()) {
    // Reading has made that one an absolute path.
    if (section.key() != "scenario") digest.add(section.key()).add_content(section);
  }
  for (const std::string& file : named_files) {
    if (is_small_file(file)) digest.add(digest_of_path(file));
  }
  return digest.hex();
}

}  // namespace

Owner owner_for(const Study& study, const std::string& folder,
                std::span<const std::string> named_files) {
  Owner owner{.description = "an inline study", .content = digest_of_study(study, named_files)};
  const std::string overrides = join(study.overrides, "\n");
  std::error_code ignored;
  if (fs::is_regular_file(study.path, ignored)) {  // a pipe may bring any study
    const fs::path file = real_path(study.path);
    owner.description = file;
    for (const fs::path& place : {file, file.lexically_relative(real_path(folder))}) {
      owner.places.push_back(Digest().add(place.native()).add(overrides).hex());
    }
  }
  for (const std::string& each : study.overrides) owner.description += " --set " + each;
  owner.description = printable(owner.description);
  return owner;
}

std::string owner_to_yaml(const Owner& owner) {
  Value record = Value::map();
  record.set("version", owner_version);
  record.set("study", owner.description);
  record.set("content", owner.content);
  Value& places = record.set("places", Value::list());
  for (const std::string& place : owner.places) places.push(place);
  return "# This folder holds the output of `weft sweep`.\n" + to_yaml(record);
}

Owner read_owner(Value record) {
  const Field root(record);
  if (root["version"].integer(1) > owner_version) root["version"].fail("it needs a newer Weft");
  Owner owner{.description = printable(root["study"].text()), .content = root["content"].text()};
  for (const Field& place : root["places"].items()) owner.places.push_back(place.text());
  return owner;
}

}  // namespace weft::analysis
