// The functions that the host provides.
#include <assert.h>

#include "internal.h"

#define IMPORT(name) __attribute__((import_module("sluice"), import_name(name)))

IMPORT("log") void sluice_import_log(sluice_level level, const char *line, size_t size);
IMPORT("now") int64_t sluice_import_now(void);
IMPORT("random") void sluice_import_random(void *buffer, size_t size);
IMPORT("read_file") int64_t sluice_import_read_file(const char *name, size_t name_size, char *buffer, size_t size);
IMPORT("abort") __attribute__((noreturn)) void sluice_import_abort(const char *message, size_t size);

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

// Replaces libc's, so that the message is the trap's own.
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-inconsistent-declaration-parameter-name)
_Noreturn void __assert_fail(const char *condition, const char *file, int line, const char *function) {
    sluice_abort(sluice_format("%s:%d: %s: assertion failed: %s", file, line, function, condition));
}
