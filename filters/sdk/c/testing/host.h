// What the files of the host for tests share. Tests include only sluice_test.h.
#ifndef SLUICE_TESTING_HOST_H
#define SLUICE_TESTING_HOST_H

#include "../abi.h"
#include "sluice_test.h"

// The effect so far of one call of the filter.
typedef struct {
    sluice_test_event *event; // NULL in set-up, a tick or a timer
    sluice_test_event *emitted;
    size_t emitted_count;
    bool dropped;
    const char *failure;
    size_t applied; // how many bytes of the reply
} host_call;

extern host_call sluice_host_call;

// memory.c: what these return lasts until sluice_host_free_all.

// Returns a copy, with a NUL after it.
sluice_bytes sluice_host_keep(sluice_bytes bytes);
// Returns the array, which has count items, or a copy of it, with room for one more.
void *sluice_host_make_room(void *items, size_t count, size_t item_size);
void sluice_host_free_all(void);
// Answers as an import that reads does.
int32_t sluice_host_give(sluice_bytes value, char *into, size_t room);

// reply.c

// Applies the records that are new, so that reads see them.
void sluice_host_apply_reply(void);
// Fails the current event or timer. The first reason counts.
void sluice_host_fail(sluice_bytes reason);
void sluice_host_reset_counters(void);
// Returns the index of the pair with this name, or of the end of the list.
size_t sluice_host_index_of(const sluice_test_pair *list, sluice_bytes name);

// fields.c and json.c

// A member of an object, or an element of an array, whose name is then its index.
typedef struct {
    sluice_bytes name, before, value, after;
} host_member;

// Returns a JSON text less the space around it. data is NULL if it is not valid.
sluice_bytes sluice_host_valid_json(sluice_bytes text);
// Moves member, which starts as {0}, to the next one of a valid value. Returns false if there is none.
bool sluice_host_next_member(sluice_bytes value, host_member *member);
// Sets a field to JSON text, or removes it if value.data is NULL.
void sluice_host_edit_field(sluice_test_event *event, sluice_bytes path, sluice_bytes value);

// state.c

void sluice_host_reset_state(void);
// Moves the watermark forward, and returns it.
int64_t sluice_host_advance(int64_t millis);
// Makes an event's time the current one.
void sluice_host_begin_event(int64_t time);
// Removes the earliest timer that is due, and makes it the current one. Returns its step, or STEP_DONE.
int32_t sluice_host_begin_timer(void);
void sluice_host_save_state(void);
void sluice_host_restore_state(void);

static inline sluice_bytes body_of(const sluice_test_event *event) { return sluice_view(event->body, event->body_size); }

static inline void set_body_of(sluice_test_event *event, sluice_bytes body) {
    event->body = body.data ? sluice_host_keep(body).data : NULL;
    event->body_size = body.size;
}

#endif
