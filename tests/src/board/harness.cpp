// Exposes the Verilated design as a shared library, so that the chip models can be written in Rust.
#include <cstring>

#include "Vtop.h"

namespace {
struct Board {
    VerilatedContext context;
    Vtop top{&context};
};
} // namespace

extern "C" void *board_new() { return new Board; }

extern "C" void board_step(void *board, const void *inputs, void *outputs) {
    Vtop &top = static_cast<Board *>(board)->top;
    std::memcpy(top.in.data(), inputs, sizeof top.in);
    top.eval();
    std::memcpy(outputs, top.out.data(), sizeof top.out);
}
