#include "heaptimer.h"

void arm_elsewhere(HeapTimer& timer, int id, int timeout_ms, const TimeoutCallBack& callback) {
  timer.add(id, timeout_ms, callback);
}
