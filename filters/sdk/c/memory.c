// Memory that lasts for one call of the user's code. Once it has grown to fit, an event costs no malloc.
#include <stdlib.h>

#include "internal.h"

typedef struct retired {
    void *memory;
    struct retired *next;
} retired;

static retired *waiting;
static char *arena;
static size_t arena_used, arena_size;

// Keeps sums of sizes from overflowing.
static void check_size(size_t size) {
    if (size > 1U << 30) {
        sluice_abort(sluice_str("out of memory: the filter asked for over 1 GiB at once"));
    }
}

void *sluice_allocate(size_t size) {
    check_size(size);
    void *memory = malloc(size ? size : 1);
    if (!memory) {
        sluice_abort(sluice_str("out of memory"));
    }
    return memory;
}

static size_t aligned(size_t size) { return (size + 7) & ~(size_t)7; }

void *sluice_scratch(size_t size) {
    check_size(size);
    size = aligned(size);
    if (size >= arena_size - arena_used) {
        sluice_retire(arena);
        arena_size += size + 4096 + arena_size / 2;
        arena = sluice_allocate(arena_size);
        arena_used = 0;
    }
    arena_used += size;
    return arena + arena_used - size;
}

reading sluice_begin_read(void) {
    enum { USUAL_ROOM = 2048 };
    return (reading){sluice_scratch(USUAL_ROOM), USUAL_ROOM, NONE};
}

bool sluice_read_again(reading *in, int32_t size) {
    size_t needed = size < 0 ? 0 : aligned(size);
    bool fits = needed <= in->room;
    if (in->into + in->room == arena + arena_used) { // gives back what the value does not use
        arena_used -= fits ? in->room - needed : in->room;
    }
    if (!fits) {
        *in = (reading){sluice_scratch(needed), needed, NONE};
    } else if (size >= 0) {
        in->value = sluice_view(in->into, size);
    }
    return !fits;
}

void sluice_retire(void *memory) {
    retired *entry = sluice_allocate(sizeof *entry);
    *entry = (retired){memory, waiting};
    waiting = entry;
}

void sluice_end_turn(void) {
    arena_used = 0;
    while (waiting) {
        retired *entry = waiting;
        waiting = entry->next;
        free(entry->memory);
        free(entry);
    }
}
