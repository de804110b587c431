#include "src/link/library_files.h"
#include "src/postmortem/suspects.h"

namespace ldcuda {
namespace {

struct KnownPrefix {
  std::string_view prefix, library;
};

// Libraries that are seldom left out of a link, but often met in another release.
constexpr KnownPrefix known_prefixes[] = {
    {"iJIT_", "ittnotify"},  {"mkl_", "mkl_rt"},     {"cblas_", "blas"},
    {"LAPACKE_", "lapacke"}, {"MPI_", "mpi"},        {"ompi_", "mpi"},
    {"ffi_", "ffi"},         {"SSL_", "ssl"},        {"EVP_", "crypto"},
    {"OPENSSL_", "crypto"},  {"curl_", "curl"},      {"TIFF", "tiff"},
    {"sqlite3_", "sqlite3"}, {"FT_", "freetype"},    {"H5", "hdf5"},
    {"cv::", "opencv_core"}, {"nvshmem", "nvshmem"}, {"google::protobuf::", "protobuf"}};

constexpr SymbolOwner products[] = {
    {"ittnotify", "MKL", "MKL exported it up to 2024.0 and dropped it in 2024.1, so pin mkl=2024.0"},
    {"nccl", "NCCL",
     "PyTorch needs the NCCL that it pins; another package or LD_LIBRARY_PATH often brings an older one"},
    {"cudnn", "cuDNN"},
    {"cudart", "the CUDA runtime (libcudart)"},
    {"omp", "LLVM's OpenMP runtime"},
    {"gomp", "GCC's OpenMP runtime"},
    {"mkl_rt", "MKL"},
    {"blas", "BLAS"},
    {"ssl", "OpenSSL"},
    {"crypto", "OpenSSL"}};

}  // namespace

std::optional<SymbolOwner> owner_of_symbol(std::string_view symbol) {
  const auto* known =
      std::ranges::find_if(known_prefixes, [&](const KnownPrefix& each) { return symbol.starts_with(each.prefix); });
  const std::string_view library = known == std::end(known_prefixes) ? usual_library_of(symbol) : known->library;
  if (library.empty()) return std::nullopt;
  const auto* named = std::ranges::find(products, library, &SymbolOwner::library);
  return named == std::end(products) ? SymbolOwner{library} : *named;
}

std::string_view framework_of_symbol(std::string_view symbol) {
  const std::string name = " " + std::string(symbol.substr(0, symbol.find('(')));
  if (contains_any(name, {" c10::", " at::", " torch::", " caffe2::", " c10d::", " THP", " _ZN3c10", " _ZN2at",
                          " _ZNK3c10", " _ZNK2at", " _ZN5torch", " aoti_torch_"}) ||
      name.starts_with(" pybind11::detail::type_caster<at::"))
    return "PyTorch";
  return contains_any(name, {" tensorflow::", " tsl::", " stream_executor::", " _ZN10tensorflow"}) ? "TensorFlow" : "";
}

}  // namespace ldcuda
