// The C++ SDK's own checks, and its driver for the conformance suite. They are one program so that they compile once.
#include "checks.hpp"
#include "driver.hpp"

int main(int argc, char** argv) { return argc > 1 && std::string_view(argv[1]) == "check" ? run_checks() : drive(); }
