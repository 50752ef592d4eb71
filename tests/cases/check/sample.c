#include <stdio.h>
#include <stdlib.h>

#define DEBUG 0
#define TAKE(bits) do { held >>= (bits); } while (0)

struct point { int x, y; };

int overwritten(int a) {
    int total = a * 2; /* finds overwritten-value total */
    total = a + 1;
    return total;
}

void unused(int a) {
    int extra = a + 1; /* finds unused-value extra */
#ifdef VERBOSE
    extra = puts("more");
    printf("%d", extra);
#endif
}

int undefined(int a) {
    int sum, result;
    if (a > 0)
        result = sum; /* finds undefined-use sum */
    return result; /* notes undefined-use result */
}

int unreachable(int a) {
    if (0)
        a++; /* finds unreachable-code */
    if (a > 0) {
        abort();
        puts("gone"); /* finds unreachable-code */
    }
    goto end;
    a++; /* finds unreachable-code */
end:
    return a;
}

static void release(int *it) { printf("%d", *it); }

int idioms(int a, char *out) {
    volatile int spin = a;
    int guard __attribute__((cleanup(release))) = a;
    int status = EXIT_FAILURE, held = a, read, sized = a, logged = a;
    char *copy = malloc(1);
    struct point point;
    spin = 2;
    status = scanf("%d", &read);
    point.x = read;
    TAKE(1);
    if (DEBUG)
        puts("debug");
#ifdef VERBOSE
    printf("%d", logged);
#endif
    free(copy);
    copy = NULL;
    *out++ = sizeof sized;
    return status + point.x;
}

int quietened(int unused, int kind)
{
    unused = unused;
    switch (kind) {
    case 1:
        return 1;
    default:
        return 0;
    }
    puts("lost");
    /* NOTREACHED */
}

int stepped(int *items, int at)
{
    return items[at++];
}

int from_itself(void)
{
    int count = count;
    int unset;
    int other = unset; /* finds undefined-use unset */
    return count + other;
}

int in_some_builds(int kind)
{
#ifndef SLOW
    return kind;
#endif
    return 0;
}

int far_from_the_comment(int kind)
{
    return kind;
    puts("lost"); /* finds unreachable-code */

    /* The compiler is not what this is about. */
}
