#include <assert.h>
#include <stdio.h>

#include "testing/sluice_test.h"

// Ends a cell, and returns the next one or NULL.
static char *next_cell(char *cell) {
    char *end = cell + strcspn(cell, "\t\n");
    bool is_last = *end != '\t';
    *end = '\0';
    return is_last ? NULL : end + 1;
}

int main(void) {
    const char *refusal = sluice_test_start((sluice_test_config){.params = {{"timers", "true"}}});
    FILE *in = fopen("in.txt", "r");
    FILE *out = fopen("out.txt", "w");
    assert(!refusal && in && out);
    static char line[1 << 20];
    while (fgets(line, sizeof line, in)) {
        sluice_test_event event = {.body = line};
        sluice_test_pair *header = event.headers;
        for (char *name = next_cell(line); name; header++) {
            char *value = next_cell(name);
            *header = (sluice_test_pair){name, value};
            name = next_cell(value);
        }
        sluice_test_result result = sluice_test_send(event);
        for (size_t i = 0; i < result.event_count; i++) {
            const char *got = sluice_test_header(&result.events[i], "got");
            fprintf(out, "%s\t%s\t", result.events[i].body ? result.events[i].body : "", got ? got : "");
        }
        fprintf(out, "%zu\n", result.failure_count);
    }
    return fclose(in) || fclose(out);
}
