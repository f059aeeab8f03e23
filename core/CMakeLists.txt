weft_layer(core HOT "^cuts/|^(engine|fair_share|partition|table|text|value)\\.cpp")
weft_protobuf(weft_core core/timeline/perfetto.proto)
target_link_libraries(weft_core
  PUBLIC fmt::fmt Boost::headers
  PRIVATE yaml-cpp::yaml-cpp nlohmann_json::nlohmann_json ZLIB::ZLIB ICU::uc ICU::i18n)
target_compile_definitions(weft_core PRIVATE WEFT_VERSION="${PROJECT_VERSION}")
