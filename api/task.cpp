#include "api/task.hpp"

#include "analysis/study/task.hpp"

namespace weft::api {

Value answer_task(Value task, const Context& context,
                  const std::function<void(const Value&)>& on_partial) {
  return analysis::answer_task(std::move(task), {.algorithms = context.algorithms,
                                                 .on_progress = context.progress(),
                                                 .on_partial = on_partial});
}

}  // namespace weft::api
