#include "src/engine/facts.h"

namespace ldcuda {

Facts::Facts(Machine machine, Observer observer)
    : Facts(std::move(machine), std::move(observer), std::make_shared<Store>()) {}

Facts::Facts(Machine machine, Observer observer, std::shared_ptr<Store> lasting)
    : machine_(std::move(machine)),
      observer_(std::move(observer)),
      observation_(observer_(machine_)),
      lasting_(std::move(lasting)) {}

Facts Facts::on(Machine edited) const { return {std::move(edited), observer_, lasting_}; }

}  // namespace ldcuda
