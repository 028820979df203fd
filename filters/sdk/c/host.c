// The functions that the host provides.
#include <assert.h>

#include "abi.h"

void sluice_log(sluice_level level, sluice_bytes line) { sluice_import_log(level, line.data, line.size); }

int64_t sluice_now(void) { return sluice_import_now(); }

void sluice_random(void *buffer, size_t size) { sluice_import_random(buffer, size); }

char *sluice_read_file(sluice_bytes name, size_t *size) {
    int64_t whole = sluice_import_read_file(name.data, name.size, NULL, 0);
    if (whole < 0) {
        return NULL;
    }
    *size = whole < INT32_MAX ? (size_t)whole : INT32_MAX;
    char *content = sluice_allocate(*size + 1);
    sluice_import_read_file(name.data, name.size, content, *size);
    content[*size] = '\0';
    return content;
}

void sluice_abort(sluice_bytes message) { sluice_import_abort(message.data, message.size); }

#ifdef __wasm__
// Replaces libc's, so that the message is the trap's own.
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-inconsistent-declaration-parameter-name)
_Noreturn void __assert_fail(const char *condition, const char *file, int line, const char *function) {
    sluice_abort(sluice_format("%s:%d: %s: assertion failed: %s", file, line, function, condition));
}
#endif
