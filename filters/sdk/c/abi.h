// The module's exports and imports. In a native test they are plain functions, and the folder testing is the host.
#ifndef SLUICE_ABI_H
#define SLUICE_ABI_H

#include "internal.h"

#ifdef __wasm__
#define EXPORT(name) __attribute__((export_name(name)))
#define IMPORT(name) __attribute__((import_module("sluice"), import_name(name)))
_Static_assert(sizeof(sluice_pair) == 16, "the host's tables are read in place, which takes a wasm32 target");
#else
#define EXPORT(name)
#define IMPORT(name)
#endif

typedef struct {
    sluice_bytes body;
    sluice_pair *headers;
    size_t header_count;
} input_event;

// What state_next returns, other than an event's index.
enum { STEP_DONE = -1, STEP_TIMER = -2, STEP_CLOCK_TIMER = -3 };

EXPORT("sluice_abi_v1") control_block *sluice_export_abi(void);
EXPORT("sluice_buffer") void *sluice_export_buffer(size_t size);
EXPORT("sluice_init") void sluice_export_init(const sluice_pair *params, size_t count);
EXPORT("sluice_process") void sluice_export_process(const input_event *events, size_t count);
EXPORT("sluice_tick") void sluice_export_tick(bool last);

IMPORT("log") void sluice_import_log(sluice_level level, const char *line, size_t size);
IMPORT("now") int64_t sluice_import_now(void);
IMPORT("random") void sluice_import_random(void *buffer, size_t size);
IMPORT("read_file") int64_t sluice_import_read_file(const char *name, size_t name_size, char *into, size_t room);
IMPORT("abort") __attribute__((noreturn)) void sluice_import_abort(const char *message, size_t size);

IMPORT("field") int32_t sluice_import_field(const char *path, size_t path_size, char *into, size_t room);
IMPORT("body") int32_t sluice_import_body(char *into, size_t room);
IMPORT("is_json") int32_t sluice_import_is_json(void);

IMPORT("state_next") int32_t sluice_import_state_next(void);
IMPORT("state_get") int32_t sluice_import_state_get(const char *key, size_t key_size, char *into, size_t room);
IMPORT("state_put") void sluice_import_state_put(const char *key, size_t key_size, const char *value, size_t size, int64_t ttl);
IMPORT("state_add") int64_t sluice_import_state_add(const char *key, size_t key_size, int64_t amount, int64_t ttl);
IMPORT("state_delete") void sluice_import_state_delete(const char *key, size_t key_size);
IMPORT("state_scan")
int32_t sluice_import_state_scan(const char *prefix, size_t prefix_size, const char *after, int32_t after_size, char *into, size_t room);
IMPORT("state_time") int64_t sluice_import_state_time(void);
IMPORT("state_watermark") int64_t sluice_import_state_watermark(void);
IMPORT("timer_set") void sluice_import_timer_set(const char *key, size_t key_size, int64_t at, bool clock);
IMPORT("timer_cancel") void sluice_import_timer_cancel(const char *key, size_t key_size, bool clock);
IMPORT("timer_key") int32_t sluice_import_timer_key(char *into, size_t room);

#endif
