// The few functions of wasm_simd128.h that the SDK uses, for a native compiler.
#ifndef SLUICE_PLAIN_SIMD_H
#define SLUICE_PLAIN_SIMD_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef int8_t v128_t __attribute__((vector_size(16)));

static inline v128_t wasm_v128_load(const void *from) {
    v128_t block;
    memcpy(&block, from, sizeof block);
    return block;
}

static inline void wasm_v128_store(void *to, v128_t block) { memcpy(to, &block, sizeof block); }
static inline v128_t wasm_v128_and(v128_t a, v128_t b) { return a & b; }
static inline v128_t wasm_v128_or(v128_t a, v128_t b) { return a | b; }
static inline v128_t wasm_v128_xor(v128_t a, v128_t b) { return a ^ b; }
static inline v128_t wasm_i8x16_eq(v128_t a, v128_t b) { return (v128_t)(a == b); }
static inline v128_t wasm_i8x16_lt(v128_t a, v128_t b) { return (v128_t)(a < b); }
static inline v128_t wasm_i8x16_splat(int8_t byte) { return (v128_t){0} + byte; }

static inline uint32_t wasm_i8x16_bitmask(v128_t block) {
    uint32_t mask = 0;
    for (unsigned lane = 0; lane < sizeof block; lane++) {
        mask |= (uint32_t)(block[lane] < 0) << lane;
    }
    return mask;
}

static inline bool wasm_v128_any_true(v128_t block) {
    return wasm_i8x16_bitmask(wasm_i8x16_eq(block, wasm_i8x16_splat(0))) != 0xFFFF;
}

#endif
