// Timer operations, chosen by the fuzzer, against the model.

#include <fuzzer/FuzzedDataProvider.h>

#include "timer/model_check.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  FuzzedDataProvider input(data, size);
  tickheap::testing::Traffic traffic;
  traffic.ids = input.ConsumeIntegralInRange<std::uint64_t>(1, 5000);
  traffic.delay_bits = input.ConsumeIntegralInRange(0U, 62U);
  traffic.step_bits = input.ConsumeIntegralInRange(0U, 62U);
  traffic.coarse_bits = input.ConsumeIntegralInRange(0U, 40U);
  traffic.ops_per_tick = input.ConsumeIntegralInRange(1U, 200U);
  traffic.ask_for_earliest = input.ConsumeBool();

  // One byte makes one choice, spread over 64 bits. Once the input is used up the choices are odd
  // numbers, which end every loop in the model.
  auto source = [&input] {
    if (input.remaining_bytes() == 0) return std::uint64_t{1};
    const std::uint64_t spread = input.ConsumeIntegral<std::uint8_t>() * 0x9e3779b97f4a7c15;
    return spread ^ (spread >> 31);
  };
  tickheap::testing::ModelCheck model(source, traffic);
  while (input.remaining_bytes() > 0) model.turn();
  return 0;
}
