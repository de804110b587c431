#include <ldcuda/rule.h>

#include "src/logs/log.h"

namespace ldcuda::rules::nixos_stub_loader {

constexpr std::string_view docs = R"(A program built for an ordinary Linux is started on NixOS.

Its interpreter is `/lib64/ld-linux-x86-64.so.2`. NixOS keeps its loader in the store, and has only a stub at that path,
which prints a message.)";

static void check(const Facts&, const Symptom& symptom, Findings& out) {
  const Message* message = reported_as(symptom, Said::cannot_start);
  if (!message || (*message)["why"] != "nixos") return;
  out.add({.title =
               formatted("{} is built for an ordinary Linux, and NixOS has only a stub where its interpreter should be",
                         message->has("program") ? (*message)["program"] : "the program"),
           .proposals = {{"set `programs.nix-ld.enable = true`, or package it with autoPatchelfHook"}}});
}

extern const Rule rule{"nixos-stub-loader", Family::wrong_platform, Rank::exact, docs, check};

}  // namespace ldcuda::rules::nixos_stub_loader
