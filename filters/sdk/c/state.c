// The state and timers that the host keeps.
#include "abi.h"

sluice_bytes sluice_state_get(sluice_bytes key) {
    reading in = sluice_begin_read();
    while (sluice_read_again(&in, sluice_import_state_get(key.data, key.size, in.into, in.room))) {
    }
    return in.value;
}

void sluice_state_put(sluice_bytes key, sluice_bytes value, int64_t ttl_millis) {
    sluice_import_state_put(key.data, key.size, value.data, value.size, ttl_millis);
}

int64_t sluice_state_add(sluice_bytes key, int64_t amount, int64_t ttl_millis) {
    return sluice_import_state_add(key.data, key.size, amount, ttl_millis);
}

void sluice_state_delete(sluice_bytes key) { sluice_import_state_delete(key.data, key.size); }

bool sluice_state_scan(sluice_bytes prefix, sluice_pair *entry) {
    int32_t after_size = entry->name.data ? (int32_t)entry->name.size : -1;
    reading in = sluice_begin_read();
    while (sluice_read_again(&in, sluice_import_state_scan(prefix.data, prefix.size, entry->name.data, after_size, in.into, in.room))) {
    }
    sluice_bytes found = in.value;
    if (!found.data) {
        return false;
    }
    uint32_t key_size = 0;
    memcpy(&key_size, found.data, sizeof key_size);
    entry->name = sluice_slice(found, sizeof key_size, sizeof key_size + key_size);
    entry->value = sluice_slice(found, sizeof key_size + key_size, found.size);
    return true;
}

int64_t sluice_state_time(void) { return sluice_import_state_time(); }

int64_t sluice_watermark(void) { return sluice_import_state_watermark(); }

void sluice_set_timer(sluice_bytes key, int64_t at) { sluice_import_timer_set(key.data, key.size, at, false); }

void sluice_cancel_timer(sluice_bytes key) { sluice_import_timer_cancel(key.data, key.size, false); }

void sluice_set_clock_timer(sluice_bytes key, int64_t at) { sluice_import_timer_set(key.data, key.size, at, true); }

void sluice_cancel_clock_timer(sluice_bytes key) { sluice_import_timer_cancel(key.data, key.size, true); }

void sluice_timer_fail(sluice_timer *timer, sluice_bytes reason) {
    (void)timer;
    sluice_put(OP_FAIL, NONE, reason);
}
