#pragma once

#include <functional>
#include <string>

// Copies the arguments of a launch, and returns what runs it.
using Launcher =
    std::function<std::function<void()>(void** arguments, unsigned groups, unsigned threads)>;

// Null if the GPU code has no such kernel.
const Launcher* find_launcher(const std::string& name);
