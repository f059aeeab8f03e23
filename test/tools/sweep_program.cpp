// Commands run in the tests' own process, but a study starts its workers from the real program.

#include "tools/workers/process.hpp"

namespace {

const bool program_is_set = (weft::tools::set_weft_program(WEFT_PROGRAM), true);

}  // namespace
