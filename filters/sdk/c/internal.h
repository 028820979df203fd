// What the SDK's own files share. Filters include only sluice.h.
#ifndef SLUICE_INTERNAL_H
#define SLUICE_INTERNAL_H

#include "sluice.h"

#if defined(__wasm_simd128__)
#include <wasm_simd128.h>
#elif defined(__wasm__)
#error "The Sluice SDK needs Wasm SIMD: build with --target=wasm32-wasi -msimd128"
#else
#include "testing/plain_simd.h"
#endif

enum { LANES = 16 };

typedef enum {
    OP_DROP = 1,
    OP_FAIL,
    OP_SET_BODY,
    OP_REMOVE_BODY,
    OP_SET_HEADER,
    OP_REMOVE_HEADER,
    OP_ROUTE,
    OP_EMIT,
    OP_COUNT,
    OP_SET_FIELD,
    OP_SET_FIELD_TEXT,
    OP_REMOVE_FIELD,
    OP_AT_EMITTED = 0x100,
} opcode;

typedef struct {
    uint32_t cursor;
    char *reply;
    uint32_t reply_size, flags, tick_millis;
} control_block;

enum { FLAG_SINGLE_INSTANCE = 1, FLAG_STATE = 2, FLAG_TIMERS = 4 };

// A record's name and value follow this.
typedef struct __attribute__((packed)) {
    uint32_t event;
    uint16_t op, name_size;
    uint32_t value_size;
} record_head;

// The sizes of a body that is missing, and of one that only the host has, since a field was edited.
#define MISSING_BODY UINT32_MAX
#define STALE_BODY (UINT32_MAX - 1)

struct sluice_event {
    sluice_bytes body;
    sluice_pair *headers;
    size_t header_count;
    size_t header_capacity; // 0 while headers is the host's table, which is read-only
};

extern control_block sluice_control;

// Adds a record to the reply, and returns its copies of name and value, which last until sluice_end_turn.
sluice_pair sluice_put(opcode op, sluice_bytes name, sluice_bytes value);
// Adds a record that applies to an emitted event.
void sluice_edit_emitted(sluice_emitted emitted, opcode op, sluice_bytes name, sluice_bytes value);

// Like malloc, but traps when there is no memory.
void *sluice_allocate(size_t size);
// Returns memory, aligned to 8, that lasts until sluice_end_turn.
void *sluice_scratch(size_t size);
// Frees memory from sluice_allocate at the next sluice_end_turn.
void sluice_retire(void *memory);
// Follows each call of the user's code.
void sluice_end_turn(void);

// Scratch memory for an import that reads.
typedef struct {
    char *into;
    size_t room;
    sluice_bytes value;
} reading;

reading sluice_begin_read(void);
// Takes what the import returns, and sets value. If that did not fit, it makes more room and returns true.
bool sluice_read_again(reading *in, int32_t size);

static const sluice_bytes NONE = {NULL, 0};

static inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

// Stands in for memcpy, which is either a slow loop or memory.copy, a call out of the guest that short copies do not repay.
static inline void copy(char *to, const char *from, size_t size) {
    if (size > 2048) {
        memcpy(to, from, size);
    } else if (size >= LANES) {
        for (size_t at = 0; at < size; at += LANES) {
            size_t block = at + LANES > size ? size - LANES : at;
            wasm_v128_store(to + block, wasm_v128_load(from + block));
        }
    } else if (size >= 8) {
        memcpy(to, from, 8);
        memcpy(to + size - 8, from + size - 8, 8);
    } else if (size >= 4) {
        memcpy(to, from, 4);
        memcpy(to + size - 4, from + size - 4, 4);
    } else if (size > 0) {
        to[0] = from[0];
        to[size / 2] = from[size / 2];
        to[size - 1] = from[size - 1];
    }
}

static inline v128_t lanes_equal(v128_t block, char byte) { return wasm_i8x16_eq(block, wasm_i8x16_splat(byte)); }

#endif
