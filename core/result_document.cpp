#include "core/result_document.hpp"

namespace weft::inline core {
namespace {

Value list_of_texts(const std::vector<std::string>& texts) {
  Value list = Value::list();
  for (const std::string& text : texts) list.push(text);
  return list;
}

std::vector<std::string> texts_in(const Value& list) {
  std::vector<std::string> texts;
  for (const Value& item : list.children()) texts.push_back(item.text());
  return texts;
}

}  // namespace

std::string_view weft_version() {
  return WEFT_VERSION;
}

Value result_document(const Value& fields, const std::vector<std::string>& warnings) {
  Value document = Value::map();
  document.set("version", 1);
  document.set("weft_version", weft_version());
  document.set("warnings", list_of_texts(warnings));
  document.fill_from(fields);
  return document;
}

std::vector<std::string> warnings_of(const Value& document) {
  return texts_in(*document.find("warnings"));
}

Value& details_of(Value& document) {
  Value* details = document.find("details");
  return details != nullptr ? *details : document.set("details", Value::map());
}

Value without_details(Value document) {
  document.erase("details");
  return document;
}

void record_failure(Value& document, const Failure& failure) {
  details_of(document).set("status", static_cast<int>(failure.status));
  details_of(document).set("errors", list_of_texts(failure.errors));
}

Failure failure_of(const Value& document) {
  const Value* details = document.find("details");
  const Value* status = details != nullptr ? details->find("status") : nullptr;
  if (status == nullptr) return {};
  return {static_cast<Status>(std::stoi(status->text())), texts_in(*details->find("errors"))};
}

}  // namespace weft::inline core
