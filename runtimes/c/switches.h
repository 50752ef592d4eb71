/* What a file with mutants includes, once it has defined GLASSTEST_PAGE as the size of a page. It is C89, as runtime.h is. */

#ifndef GLASSTEST_SWITCHES
#ifndef GLASSTEST_LINTING
#pragma GCC system_header
#endif

#include "runtime.h"

/* The lane's first page is mapped over this. It begins with the count of rounds. */
static volatile __UINT64_TYPE__ glasstest_rounds[GLASSTEST_PAGE / 8] __attribute__((__aligned__(GLASSTEST_PAGE)));

GLASSTEST_RACY __inline__ void glasstest_tick(void)
{
    glasstest_rounds[0] = glasstest_rounds[0] + 1;
}

/* ThreadSanitizer would report plain stores from two threads as a race. */
#define GLASSTEST_RAISE(flag) __atomic_store_n(&(flag), 1, 0)

/* Declares a file's flags. Its key comes with an underscore before it, which makes it a name. */
#define GLASSTEST_SWITCHES(key, size)                                                        \
    static volatile unsigned char glasstest##key[size] __attribute__((__aligned__(GLASSTEST_PAGE))); \
    __attribute__((__constructor__(101))) static void glasstest_start##key(void)            \
    {                                                                                        \
        glasstest_attach("0000000000000000", glasstest_rounds, GLASSTEST_PAGE);              \
        glasstest_attach(&#key[1], glasstest##key, size);                                       \
    }

#endif
