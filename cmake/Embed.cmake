# Script behind weft_embed: writes OUTPUT, a source file in which FUNCTION returns FILES.
set(entries "")
foreach(file IN LISTS FILES)
  get_filename_component(name ${file} NAME_WLE)
  file(READ ${file} text)
  string(APPEND entries "      {\"${name}\", R\"weft(${text})weft\"},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"core/presets.hpp\"

namespace weft {
PresetShelf ${FUNCTION}() {
  static constexpr Preset presets[] = {
${entries}  };
  return PresetShelf(presets);
}
}  // namespace weft
")
