#pragma once

namespace ldcuda {

// Files are mapped, and a page that is gone raises SIGBUS. After this call that ends ldcuda with a message and
// `status`.
void exit_if_a_file_shrinks(int status);

}  // namespace ldcuda
