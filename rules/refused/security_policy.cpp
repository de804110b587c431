#include <ldcuda/rule.h>

#include "src/logs/log.h"

namespace ldcuda::rules::security_policy {

constexpr std::string_view docs = R"(SELinux or another security policy forbids the mapping that a library needs.

A library with text relocations or an executable stack needs memory that is both written and run, which a policy may
deny. So may a file's label, on a volume in a container. Only a log shows this.)";

static void check(const Facts&, const Symptom& symptom, Findings& out) {
  const Message* message = reported_as(symptom, Said::refusal);
  if (!message || (*message)["why"] != "policy") return;
  const bool for_stack = contains(message->anchor, "stack");
  out.add(
      {.title = formatted("a security policy, such as SELinux, forbids what `{}` needs to load", (*message)["file"]),
       .evidence = {for_stack ? "it asks for an executable stack"
                              : "text relocations, or a wrong label on the file, are the usual reason"},
       .proposals = {{for_stack ? "clear the request with `patchelf --clear-execstack`"
                                : "build it with -fPIC, or restore its label with `restorecon`"},
                     {"see what was denied", {}, "sudo ausearch -m avc -ts recent"}}});
}

extern const Rule rule{"security-policy", Family::refused, Rank::exact, docs, check};

}  // namespace ldcuda::rules::security_policy
