#pragma once

#include <stdexcept>

namespace ldcuda {

// A request that cannot be carried out. The message is one line for the user, and names the cause.
class Refusal : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

}  // namespace ldcuda
