/* Calls functions on request. docs/architecture.md gives the protocol. The code that follows defines glasstest_wire_call. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static FILE *glasstest_wire_requests, *glasstest_wire_replies;

/* Reads the arguments of the function at this position, calls it, and writes the reply. */
static void glasstest_wire_call(int function);

/* Gives the next word's letter, and the bits of the number after it. */
static inline int glasstest_wire_word(unsigned long long *number) {
    char word[32];
    if (fscanf(glasstest_wire_requests, "%31s", word) != 1) exit(0);
    *number = strtoull(word + 1, NULL, 10);
    return word[0];
}

static inline unsigned long long glasstest_wire_integer(void) {
    unsigned long long number;
    glasstest_wire_word(&number);
    return number;
}

static inline double glasstest_wire_float(void) {
    unsigned long long bits = glasstest_wire_integer();
    double number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

/* Room for exactly the items that follow, so that a sanitizer sees any access past them. NULL for a null. */
static inline void *glasstest_wire_list(size_t item_size, size_t *length) {
    unsigned long long number;
    int is_null = glasstest_wire_word(&number) == 'n';
    *length = number;
    return is_null ? NULL : calloc(number, item_size);
}

static inline void glasstest_wire_skip(void) {
    if (fscanf(glasstest_wire_requests, "%*s") == EOF) exit(0);
}

/* Room for the struct that follows. NULL for a null. */
static inline void *glasstest_wire_record(size_t size) {
    char letter = 'n';
    if (fscanf(glasstest_wire_requests, " %c", &letter) != 1 || letter == 'n') return NULL;
    ungetc(letter, glasstest_wire_requests);
    return calloc(1, size);
}

/* A text with `spare` bytes after its end. */
static inline void *glasstest_wire_text(size_t spare) {
    char bytes[4096], letter = 'n', *text;
    size_t length = 0;
    int digit;
    if (fscanf(glasstest_wire_requests, " %c", &letter) != 1 || letter == 'n') return NULL;
    while ((digit = getc(glasstest_wire_requests)) > ' ' && length < sizeof bytes) {
        char pair[3] = {0};
        pair[0] = (char)digit;
        pair[1] = (char)getc(glasstest_wire_requests);
        bytes[length++] = (char)strtol(pair, NULL, 16);
    }
    text = calloc(length + 1 + spare, 1);
    return memcpy(text, bytes, length);
}

/* Reads a text into a field, which is an array if its value is its own address. Gives whether the text fits. */
static inline int glasstest_wire_field(void *address, const void *value, size_t size) {
    char *text = glasstest_wire_text(0);
    if (address != value) {
        memcpy(address, &text, sizeof text);
        return 1;
    }
    return strlen(text) < size && strcpy(address, text);
}

static inline void glasstest_wire_write_float(double number) {
    unsigned long long bits;
    memcpy(&bits, &number, sizeof bits);
    fprintf(glasstest_wire_replies, " d%llu", bits);
}

static inline void glasstest_wire_write_text(const void *text) {
    const unsigned char *byte = text;
    fputs(text ? " s" : " n", glasstest_wire_replies);
    for (; byte && *byte; byte++) fprintf(glasstest_wire_replies, "%02x", *byte);
}

static inline FILE *glasstest_wire_open(const char *name, const char *mode) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", getenv("GLASSTEST_CALLS"), name);
    return fopen(path, mode);
}

int main(void) {
    int function;
    glasstest_wire_requests = glasstest_wire_open("requests", "r");
    glasstest_wire_replies = glasstest_wire_open("replies", "w");
    if (!glasstest_wire_requests || !glasstest_wire_replies) return 1;
    fputs("ready", glasstest_wire_replies);
    for (;;) {
        fflush(stdout);
        fputs("\n", glasstest_wire_replies);
        fflush(glasstest_wire_replies);
        if (fscanf(glasstest_wire_requests, "%d", &function) != 1) return 0;
        glasstest_wire_integer();
        glasstest_wire_call(function);
    }
}
