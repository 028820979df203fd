// A WASI program that drops each number that it has seen before.
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static bool seen[1000];

int main(void) {
    char line[32];
    while (fgets(line, sizeof line, stdin)) {
        int number = atoi(line) % 1000;
        fputs(seen[number] ? "\n" : line, stdout);
        fflush(stdout);
        seen[number] = true;
    }
}
