#include "workload/training/bounds/best_case.hpp"

namespace weft::workload {

Effect BestCase::effect_of(const models::Steps& block, TransferTimes& transfers, const Rank& rank) {
  Effect effect;
  for (Clocks* clocks : {&effect.from_gpu, &effect.from_host}) {
    BestCase alone(transfers, rank);
    alone.clocks_ = *clocks;
    alone.run(block);
    *clocks = alone.clocks_;
    effect.kernels = alone.kernels_;
    effect.memory = alone.memory_;
    if (!rank.launches_matter) break;
  }
  return effect;
}

void BestCase::run(const Effect& effect) {
  clocks_ = effect.after(clocks_);
  kernels_ += effect.kernels;
  memory_ += effect.memory;
}

void BestCase::run(const models::Steps& block) {
  begin_block(block);
  await_launches();
}

void BestCase::begin_block(std::span<const models::Step> steps) {
  for (const models::Step& step : steps)
    std::visit([this](const auto& each) { this->take(each); }, step);
}

void BestCase::take(const models::step::Kernel& kernel) {
  const double duration = kernel.duration.seconds() / rank_.speed;
  clocks_.gpu += duration;
  kernels_ += duration;
  launches_ += kernel.launch.seconds();
}

// While a transfer is in flight, kernels do at most 1 / (1 + pressure) seconds of work a second.
// The rest is lost whether or not any kernel runs, so the loss holds however the two line up.
void BestCase::take(const models::step::Start& start) {
  launches_ += start.launch.seconds();
  Done& stream = streams_.at(static_cast<std::size_t>(start.axis));
  const double ready = start.after ? lanes_[{*start.after, start.lane}].time : Clocks::unset;
  const double duration = transfers_->collective(start);
  const double pressure = rank_.sensitivity * start.slowdown;
  stream.time = std::max({stream.time, now(), ready}) + start.wait.seconds() + duration;
  stream.lost = std::max(stream.lost, now() - kernels_) + duration * pressure / (1 + pressure);
  lanes_[{start.axis, start.lane}] = stream;
}

void BestCase::take(const models::step::Finish& finish) {
  const Done& done = lanes_[{finish.axis, finish.lane}];
  wait_until(std::max(done.time, kernels_ + done.lost));
}

void BestCase::take(const models::step::Hold& hold) {
  memory_ += {hold.size, hold.size};
}

void BestCase::take(const models::step::Sync& sync) {
  if (rank_.launches_matter) {
    await_launches();
    clocks_.host = std::max(clocks_.host, clocks_.gpu);
  }
  clocks_.gpu += sync.stall.seconds();
}

void BestCase::take(const models::step::Offload& offload) {
  if (offload.to_host) {
    memory_.net -= offload.size;
  } else {
    reloads_[offload.lane] = offload.size;
  }
}

void BestCase::take(const models::step::FinishOffload& finish) {
  take(models::step::Hold{.size = std::exchange(reloads_[finish.lane], Bytes())});
}

void BestCase::await_launches() {
  if (!rank_.launches_matter || launches_ == 0) return;
  clocks_.host += std::exchange(launches_, 0);
  wait_until(clocks_.host);
}

}  // namespace weft::workload
