// Memory that lasts for one test.
#include <stdlib.h>

#include "host.h"

typedef struct block {
    struct block *next;
    max_align_t content[];
} block;

static block *blocks;

static void *allocate(const void *content, size_t content_size, size_t size) {
    block *made = sluice_allocate(sizeof *made + size);
    made->next = blocks;
    blocks = made;
    memset(made->content, 0, size);
    copy((char *)made->content, content, content_size);
    return made->content;
}

sluice_bytes sluice_host_keep(sluice_bytes bytes) {
    return sluice_view(allocate(bytes.data, bytes.size, bytes.size + 1), bytes.size);
}

// An array is full when its count is 0 or a power of two.
void *sluice_host_make_room(void *items, size_t count, size_t item_size) {
    bool full = (count & (count - 1)) == 0;
    return full ? allocate(items, count * item_size, (count ? 2 * count : 1) * item_size) : items;
}

void sluice_host_free_all(void) {
    while (blocks) {
        block *first = blocks;
        blocks = first->next;
        free(first);
    }
}

int32_t sluice_host_give(sluice_bytes value, char *into, size_t room) {
    if (!value.data) {
        return -1;
    }
    if (value.size <= room) {
        copy(into, value.data, value.size);
    }
    return (int32_t)value.size;
}
