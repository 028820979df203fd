// A WASI program that starts each line with the word in /app/start, and prints a total at the end of its input.
// It reads /app/late only once it has a line, and ends each line with that word.
#include <stdio.h>
#include <string.h>

static void read_word(const char *path, char word[static 32]) {
    FILE *file = fopen(path, "r");
    fscanf(file, "%31s", word);
    fclose(file);
}

int main(void) {
    char start[32], late[32], line[32];
    int total = 0;
    read_word("/app/start", start);
    while (fgets(line, sizeof line, stdin)) {
        if (total++ == 0) {
            read_word("/app/late", late);
        }
        line[strcspn(line, "\n")] = 0;
        printf("%s %s %s\n", start, line, late);
        fflush(stdout);
    }
    printf("total %d\n", total);
}
