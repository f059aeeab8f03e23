#include "models/presets/presets.hpp"

#include "core/field.hpp"

namespace weft::models {

Value parse_with_ancestors(const PresetShelf& shelf, const Preset& preset) {
  Value document = preset.parse();
  if (const Field like = Field(document)["like"]; like.present()) {
    document.fill_from(parse_with_ancestors(shelf, shelf.named_by(like)));
  }
  return document;
}

}  // namespace weft::models
