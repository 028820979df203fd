// The state and timers, in one unordered list.
#include <stdlib.h>

#include "host.h"

enum { MAX_KEY_BYTES = 4 << 10, MAX_VALUE_BYTES = 16 << 20 };

// The kind of a timer is its step.
enum { VALUE = 0 };

typedef struct {
    int32_t kind;
    sluice_bytes key, value;
    int64_t time; // when the value expires, or the timer is due
} entry;

typedef struct {
    entry *items;
    size_t count;
} entry_list;

static entry_list entries, saved;
static int64_t watermark;
static int64_t now;     // the time of the current event or timer
static int64_t expired; // for that, values that expire up to here are gone
static sluice_bytes timer_key;

// Leaves room for one more.
static void assign(entry_list *to, entry_list from) {
    entry *items = sluice_allocate((from.count + 1) * sizeof *items);
    copy((char *)items, (const char *)from.items, from.count * sizeof *items);
    free(to->items);
    *to = (entry_list){items, from.count};
}

void sluice_host_save_state(void) { assign(&saved, entries); }

void sluice_host_restore_state(void) { assign(&entries, saved); }

void sluice_host_reset_state(void) {
    entries.count = 0;
    watermark = 0;
}

int64_t sluice_host_advance(int64_t millis) {
    watermark = millis > watermark ? millis : watermark;
    return watermark;
}

void sluice_host_begin_event(int64_t time) {
    now = time;
    expired = watermark;
}

static void require_state(void) {
    if (!(sluice_control.flags & FLAG_STATE)) {
        sluice_abort(sluice_str("the filter uses state without having called sluice_keep_state"));
    }
}

static entry *find(int32_t kind, sluice_bytes key) {
    require_state();
    for (size_t i = 0; i < entries.count; i++) {
        if (entries.items[i].kind == kind && sluice_equal(entries.items[i].key, key)) {
            return &entries.items[i];
        }
    }
    return NULL;
}

static entry *find_value(sluice_bytes key) {
    entry *found = find(VALUE, key);
    return found && found->time > expired ? found : NULL;
}

static void erase(entry *found) {
    if (found) {
        *found = entries.items[--entries.count];
    }
}

static void store(int32_t kind, sluice_bytes key, sluice_bytes value, int64_t time) {
    if (key.size > MAX_KEY_BYTES || value.size > MAX_VALUE_BYTES) {
        sluice_host_fail(sluice_str("a key of the state may have 4 KiB, and a value 16 MiB"));
    }
    erase(find(kind, key));
    assign(&entries, entries);
    entries.items[entries.count++] = (entry){kind, sluice_host_keep(key), sluice_host_keep(value), time};
}

static int64_t expiry_after(int64_t ttl) { return ttl <= 0 || ttl > INT64_MAX - watermark ? INT64_MAX : now + ttl; }

static bool sorts_before(sluice_bytes a, sluice_bytes b) {
    int order = memcmp(a.data, b.data, a.size < b.size ? a.size : b.size);
    return order ? order < 0 : a.size < b.size;
}

const char *sluice_test_state(const char *key) {
    entry *found = find(VALUE, sluice_str(key));
    return found && found->time > watermark ? found->value.data : NULL;
}

int32_t sluice_import_state_get(const char *key, size_t key_size, char *into, size_t room) {
    entry *found = find_value(sluice_view(key, key_size));
    return sluice_host_give(found ? found->value : NONE, into, room);
}

void sluice_import_state_put(const char *key, size_t key_size, const char *value, size_t size, int64_t ttl) {
    store(VALUE, sluice_view(key, key_size), sluice_view(value, size), expiry_after(ttl));
}

int64_t sluice_import_state_add(const char *key, size_t key_size, int64_t amount, int64_t ttl) {
    entry *found = find_value(sluice_view(key, key_size));
    int64_t sum = 0;
    if ((found && !sluice_json_int(found->value, &sum)) || __builtin_add_overflow(sum, amount, &sum)) {
        sluice_host_fail(sluice_str("cannot add to a key of the state: its value or the sum is not an integer of 64 bits"));
        return 0;
    }
    store(VALUE, sluice_view(key, key_size), sluice_decimal(sum), found ? found->time : expiry_after(ttl));
    return sum;
}

void sluice_import_state_delete(const char *key, size_t key_size) { erase(find(VALUE, sluice_view(key, key_size))); }

int32_t sluice_import_state_scan(const char *prefix, size_t prefix_size, const char *after, int32_t after_size, char *into, size_t room) {
    require_state();
    const entry *first = NULL;
    for (size_t i = 0; i < entries.count; i++) {
        const entry *e = &entries.items[i];
        bool is_live = e->kind == VALUE && e->time > expired;
        bool has_prefix = sluice_equal(sluice_slice(e->key, 0, prefix_size), sluice_view(prefix, prefix_size));
        bool is_after = after_size < 0 || sorts_before(sluice_view(after, after_size), e->key);
        if (is_live && has_prefix && is_after && (!first || sorts_before(e->key, first->key))) {
            first = e;
        }
    }
    if (!first) {
        return -1;
    }
    uint32_t key_size = first->key.size;
    size_t size = sizeof key_size + key_size + first->value.size;
    if (size <= room) {
        memcpy(into, &key_size, sizeof key_size);
        copy(into + sizeof key_size, first->key.data, key_size);
        copy(into + sizeof key_size + key_size, first->value.data, first->value.size);
    }
    return (int32_t)size;
}

int64_t sluice_import_state_time(void) {
    require_state();
    return now;
}

int64_t sluice_import_state_watermark(void) {
    require_state();
    return watermark;
}

void sluice_import_timer_set(const char *key, size_t key_size, int64_t at, bool clock) {
    if (!(sluice_control.flags & FLAG_TIMERS)) {
        sluice_host_fail(sluice_str("the filter sets a timer without having called sluice_use_timers"));
    }
    store(clock ? STEP_CLOCK_TIMER : STEP_TIMER, sluice_view(key, key_size), NONE, at);
}

void sluice_import_timer_cancel(const char *key, size_t key_size, bool clock) {
    erase(find(clock ? STEP_CLOCK_TIMER : STEP_TIMER, sluice_view(key, key_size)));
}

int32_t sluice_import_timer_key(char *into, size_t room) { return sluice_host_give(timer_key, into, room); }

static bool fires_before(const entry *a, const entry *b) {
    if (a->time != b->time) {
        return a->time < b->time;
    }
    return a->kind != b->kind ? a->kind == STEP_TIMER : sorts_before(a->key, b->key);
}

int32_t sluice_host_begin_timer(void) {
    entry *first = NULL;
    for (size_t i = 0; i < entries.count; i++) {
        entry *e = &entries.items[i];
        if (e->kind != VALUE && e->time <= watermark && (!first || fires_before(e, first))) {
            first = e;
        }
    }
    if (!first) {
        return STEP_DONE;
    }
    int32_t step = first->kind;
    timer_key = first->key;
    now = first->time;
    expired = now - 1;
    erase(first);
    return step;
}
