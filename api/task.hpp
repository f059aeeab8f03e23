#pragma once

#include <functional>

#include "api/context.hpp"

namespace weft::api {

/// What an executor's worker does with a task (core/executor.hpp). It writes no file, and whatever
/// goes wrong is told in the answer. Of the context it uses the algorithms, progress and stop.
///
/// `on_partial` is told of the answer so far before the long work, in case that crashes.
Value answer_task(Value task, const Context& context,
                  const std::function<void(const Value&)>& on_partial = {});

}  // namespace weft::api
