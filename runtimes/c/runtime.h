/* Goes in front of each measured translation unit, so that nothing has to be linked in. It maps each unit's flags over
 * their part of a lane (runtimes/native/lane.rs), which the kernel keeps however the process ends.
 *
 * It is C89, includes nothing, and declares only names that begin with `glasstest_`.
 * On x86-64 Linux it makes its own system calls, so tests that mock the C library never see it and errno is untouched.
 * Outside a run it does nothing. */

#define GLASSTEST_FUNCTION static __attribute__((__unused__))
#define GLASSTEST_PATH_SIZE 1024
#define GLASSTEST_LANE_SIZE (1L << 26)
#define GLASSTEST_READ_WRITE 2
#define GLASSTEST_SHARED_AND_FIXED 0x11

#ifdef __linux__
#define GLASSTEST_CREATE 0100
#define GLASSTEST_APPEND 02000
#define GLASSTEST_ONLY_NEW 0200
#else
#define GLASSTEST_CREATE 0x200
#define GLASSTEST_APPEND 0x8
#define GLASSTEST_ONLY_NEW 0x800
#endif

#define GLASSTEST_QUOTE(text) #text
#define GLASSTEST_SYMBOL_AFTER(prefix, name) __asm__(GLASSTEST_QUOTE(prefix) name)
#define GLASSTEST_SYMBOL(name) GLASSTEST_SYMBOL_AFTER(__USER_LABEL_PREFIX__, name)

#if defined __linux__ && defined __x86_64__ && defined __LP64__
GLASSTEST_FUNCTION long glasstest_system(long number, long a, long b, long c, long d, long e, long f)
{
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
    __asm__ __volatile__("syscall"
                         : "+a"(number)
                         : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                         : "rcx", "r11", "memory");
    return number;
}
#define GLASSTEST_CALL(number, a, b, c) glasstest_system(number, (long)(a), (long)(b), (long)(c), 0, 0, 0)
#define glasstest_read(file, to, size) GLASSTEST_CALL(0, file, to, size)
#define glasstest_write(file, from, size) GLASSTEST_CALL(1, file, from, size)
#define glasstest_open(path, flags, mode) (int)GLASSTEST_CALL(2, path, flags, mode)
#define glasstest_close(file) GLASSTEST_CALL(3, file, 0, 0)
#define glasstest_lseek(file, offset, from) GLASSTEST_CALL(8, file, offset, from)
#define glasstest_mmap(at, size, access, flags, file, from) glasstest_system(9, (long)(at), size, access, flags, file, from)
#define glasstest_ftruncate(file, size) GLASSTEST_CALL(77, file, size, 0)
#define glasstest_readlink(path, to, size) GLASSTEST_CALL(89, path, to, size)
#else
extern long glasstest_read(int, void *, unsigned long) GLASSTEST_SYMBOL("read");
extern long glasstest_write(int, const void *, unsigned long) GLASSTEST_SYMBOL("write");
extern int glasstest_open(const char *, int, ...) GLASSTEST_SYMBOL("open");
extern int glasstest_close(int) GLASSTEST_SYMBOL("close");
extern long glasstest_lseek(int, long, int) GLASSTEST_SYMBOL("lseek");
extern void *glasstest_mmap(volatile void *, unsigned long, int, int, int, long) GLASSTEST_SYMBOL("mmap");
extern int glasstest_ftruncate(int, long) GLASSTEST_SYMBOL("ftruncate");
extern long glasstest_readlink(const char *, char *, unsigned long) GLASSTEST_SYMBOL("readlink");
#endif

extern char **glasstest_environment GLASSTEST_SYMBOL("environ") __attribute__((__weak__));

/* The path of the lane that this program or library records in, once it is known. */
__attribute__((__weak__, __visibility__("hidden"))) char glasstest_lane[GLASSTEST_PATH_SIZE] = {0};

/* Gives what follows `prefix` in `text`, or null if `text` doesn't begin with it. */
GLASSTEST_FUNCTION const char *glasstest_after(const char *text, const char *prefix)
{
    for (; *prefix; text++, prefix++)
        if (*text != *prefix)
            return 0;
    return text;
}

/* Adds text to a path, as far as it fits. The stores are volatile so that they don't become a call of the library's. */
GLASSTEST_FUNCTION char *glasstest_add(char *path, const char *text)
{
    volatile char *end = path;
    while (*end)
        end++;
    while (*text && end < path + GLASSTEST_PATH_SIZE - 1)
        *end++ = *text++;
    *end = 0;
    return path;
}

GLASSTEST_FUNCTION char *glasstest_join(char *path, const char *first, const char *second, const char *third)
{
    path[0] = 0;
    return glasstest_add(glasstest_add(glasstest_add(path, first), second), third);
}

/* Gives the value of a variable, whose name comes with its `=`, or "" if it is not set. */
GLASSTEST_FUNCTION const char *glasstest_variable(const char *name)
{
    char **entry = &glasstest_environment ? glasstest_environment : 0;
    for (; entry && *entry; entry++)
        if (glasstest_after(*entry, name))
            return glasstest_after(*entry, name);
    return "";
}

GLASSTEST_FUNCTION char *glasstest_in_run(char *path, const char *name, const char *ending)
{
    return glasstest_join(path, glasstest_variable("GLASSTEST_C_RUN="), name, ending);
}

/* Reads /proc/PROCESS/NAME, as a file or else as a link, into a path's worth of text. Gives its length. */
GLASSTEST_FUNCTION long glasstest_about(char *text, const char *process, const char *name, int is_link)
{
    char path[GLASSTEST_PATH_SIZE];
    long length = 0;
    int file;
    glasstest_join(path, "/proc/", process, name);
    if (is_link) {
        length = glasstest_readlink(path, text, GLASSTEST_PATH_SIZE - 1);
    } else if ((file = glasstest_open(path, 0, 0)) >= 0) {
        length = glasstest_read(file, text, GLASSTEST_PATH_SIZE - 1);
        glasstest_close(file);
    }
    length = length < 0 ? 0 : length;
    text[length] = 0;
    return length;
}

/* Copies a field of /proc/PROCESS/stat, counted from the one after the name. */
GLASSTEST_FUNCTION void glasstest_field(char *field, const char *status, int index)
{
    const char *at;
    for (at = status; *at; at++)
        if (*at == ')')
            status = at + 1;
    for (; *status && index >= 0; status++)
        index -= *status == ' ';
    for (; *status && *status != ' '; status++)
        *(volatile char *)field++ = *status;
    *field = 0;
}

/* Finds the process, this one or an ancestor, that ctest or Meson started as a test. Leaves its id in `process`, and its
 * id and start time in `name`. */
GLASSTEST_FUNCTION int glasstest_find_test(char *process, char *name)
{
    char status[GLASSTEST_PATH_SIZE], parent[GLASSTEST_PATH_SIZE];
    glasstest_join(process, "self", "", "");
    while (glasstest_about(status, process, "/stat", 0)) {
        glasstest_field(parent, status, 1);
        glasstest_field(name, status, 19);
        glasstest_about(status, parent, "/comm", 0);
        if (glasstest_after(status, "ctest\n") || glasstest_after(status, "meson\n")) {
            glasstest_about(status, "self", "", 1);
            glasstest_add(glasstest_add(name, "-"), glasstest_after(process, "self") ? status : process);
            return 1;
        }
        /* Above glasstest itself, no runner is the command's. */
        if (glasstest_after(status, "glasstest\n"))
            return 0;
        glasstest_join(process, parent, "", "");
    }
    return 0;
}

/* Writes NAME.owner for glasstest to tell whose lane NAME.flags is: this program, then the test's folder and command. */
GLASSTEST_FUNCTION void glasstest_describe(const char *name, const char *test)
{
    char text[GLASSTEST_PATH_SIZE];
    int file = glasstest_open(glasstest_in_run(text, name, ".owner"), 1 | GLASSTEST_CREATE | GLASSTEST_ONLY_NEW, 0600);
    if (file < 0)
        return;
    glasstest_write(file, text, glasstest_about(text, "self", "/exe", 1) + 1);
    if (test) {
        glasstest_write(file, text, glasstest_about(text, test, "/cwd", 1) + 1);
        glasstest_write(file, text, glasstest_about(text, test, "/cmdline", 0));
    }
    glasstest_close(file);
}

/* Under another language's test runner, keeps the lane that it inherits. Otherwise takes its test's, or its program's. */
GLASSTEST_FUNCTION void glasstest_choose_lane(void)
{
    char text[GLASSTEST_PATH_SIZE], name[GLASSTEST_PATH_SIZE];
    const char *inherited = glasstest_variable("GLASSTEST_LANE=");
    int is_test, file;
    long at;
    glasstest_join(glasstest_lane, inherited, "", "");
    if (!*inherited || !glasstest_after(inherited, glasstest_variable("GLASSTEST_C_FIRST_LANE=")))
        return;
    is_test = glasstest_find_test(text, name);
    if (!is_test) {
        __UINT64_TYPE__ hash = 0;
        for (at = glasstest_about(text, "self", "/exe", 1); at > 0; at--)
            hash = (hash & 0xffffffffUL) * 16777619UL + (hash >> 32) + (unsigned char)text[at - 1];
        for (at = 0; at < 16; at++, hash /= 16)
            name[at] = (char)('a' + hash % 16);
        name[at] = 0;
    }
    glasstest_describe(name, is_test ? text : 0);
    file = glasstest_open(glasstest_in_run(text, name, ".flags"), GLASSTEST_READ_WRITE | GLASSTEST_CREATE, 0600);
    if (file < 0)
        return;
    if (glasstest_ftruncate(file, GLASSTEST_LANE_SIZE) == 0)
        glasstest_join(glasstest_lane, text, "", "");
    glasstest_close(file);
}

/* Maps a unit's flags. Gives their base, which the link named after its key holds, or -1 if it is not in this run. */
GLASSTEST_FUNCTION long glasstest_attach(const char *key, volatile void *flags, long size)
{
    char path[GLASSTEST_PATH_SIZE], digits[16];
    long length, at, base = 0;
    int file;
    if (!*glasstest_variable("GLASSTEST_C_RUN="))
        return -1;
    length = glasstest_readlink(glasstest_in_run(path, key, ".base"), digits, sizeof digits);
    if (length <= 0)
        return -1;
    for (at = 0; at < length; at++)
        base = base * 10 + (digits[at] - '0');
    if (!glasstest_lane[0])
        glasstest_choose_lane();
    file = glasstest_open(glasstest_lane, GLASSTEST_READ_WRITE, 0);
    if (file < 0)
        return -1;
    glasstest_mmap(flags, size, 3, GLASSTEST_SHARED_AND_FIXED, file, base);
    glasstest_close(file);
    return base;
}

/* A sieve lets a call's counts be logged only if they are no linear combination of those logged before. It works as in
 * runtimes/native/counts.rs, and holds a lock, whether it is in use, the test and the normals. Threads read the test
 * without the lock: one that is half written only sends them on to take that. */
#define GLASSTEST_PRIME 0x7fffffffU
#define GLASSTEST_RACY GLASSTEST_FUNCTION __attribute__((__no_sanitize_thread__))

GLASSTEST_RACY __UINT64_TYPE__ glasstest_dot(const volatile unsigned *normal, const volatile unsigned long *counts, long length)
{
    __UINT64_TYPE__ sum = 0;
    while (length--) {
        __UINT64_TYPE__ count = counts[length];
        if (count)
            sum += (count < GLASSTEST_PRIME ? count : count % GLASSTEST_PRIME) * normal[length] % GLASSTEST_PRIME;
    }
    return sum % GLASSTEST_PRIME;
}

/* Leaves only the normals that are at right angles to the counts as well. */
GLASSTEST_RACY void glasstest_sift(volatile unsigned *test, const volatile unsigned long *counts, long length, int is_first)
{
    volatile unsigned *normals = test + length, *end = normals + length * length, *normal, *spent = 0;
    __UINT64_TYPE__ own = 0, other, sum;
    long at;
    for (at = 0; is_first && at < length * length; at++)
        normals[at] = at % (length + 1) == 0;
    for (normal = normals; normal != end; normal += length) {
        other = glasstest_dot(normal, counts, length);
        for (at = 0; other && spent && at < length; at++)
            normal[at] = (unsigned)((normal[at] * own + spent[at] * (GLASSTEST_PRIME - other)) % GLASSTEST_PRIME);
        if (other && !spent) {
            spent = normal;
            own = other;
        }
    }
    for (at = 0; at < length; at++) {
        if (spent)
            spent[at] = 0;
        for (sum = 0, normal = normals; normal != end; normal += length)
            sum = (sum + normal[at]) * 742938285U % GLASSTEST_PRIME;
        test[at] = (unsigned)sum;
    }
}

GLASSTEST_RACY __attribute__((__noinline__)) void glasstest_log_counts(long flag, const volatile unsigned long *counts, long length)
{
    unsigned char record[9 + 4 * 1024];
    char path[GLASSTEST_PATH_SIZE], *end = glasstest_join(path, glasstest_lane, "", "");
    int file;
    long at;
    record[0] = 'C';
    for (at = 0; at < 8 + 4 * length; at++) {
        unsigned long number = at < 8 ? (unsigned long)(at < 4 ? 4 + 4 * length : flag) : counts[at / 4 - 2] % GLASSTEST_PRIME;
        record[1 + at] = (unsigned char)(number >> 8 * (at % 4));
    }
    while (*end)
        end++;
    while (end != path && *end != '.')
        *end-- = 0;
    file = glasstest_open(glasstest_add(path, "log"), 1 | GLASSTEST_CREATE | GLASSTEST_APPEND, 0600);
    if (file < 0)
        return;
    glasstest_write(file, record, 9 + 4 * length);
    glasstest_close(file);
}

/* The flag is lowered at each test boundary, and the sieve then starts afresh. */
GLASSTEST_RACY void glasstest_finish(volatile void *flags, long base, long flag, const volatile unsigned long *counts, long length, volatile unsigned *sieve)
{
    volatile unsigned char *raised = (volatile unsigned char *)flags + flag;
    int is_first = !*raised || !sieve[1];
    if (base < 0 || !glasstest_lane[0] || !(is_first || glasstest_dot(sieve + 2, counts, length)))
        return;
    glasstest_log_counts(base + flag, counts, length);
    if (__sync_lock_test_and_set(sieve, 1))
        return;
    *raised = 1;
    glasstest_sift(sieve + 2, counts, length, is_first);
    sieve[1] = 1;
    __sync_lock_release(sieve);
}

/* Appends to a file, and gives the offset at which that ended. */
GLASSTEST_FUNCTION long glasstest_append(const char *path, const void *bytes, long size)
{
    int file = glasstest_open(path, 1 | GLASSTEST_CREATE | GLASSTEST_APPEND, 0600);
    long end;
    if (file < 0)
        return 0;
    glasstest_write(file, bytes, size);
    end = glasstest_lseek(file, 0, 1);
    glasstest_close(file);
    return end;
}

/* All the C processes of a traced run share one numbering of calls, and those of a lane one trace. */
GLASSTEST_FUNCTION unsigned long glasstest_next_call(void)
{
    char path[GLASSTEST_PATH_SIZE];
    return glasstest_lane[0] ? (unsigned long)glasstest_append(glasstest_in_run(path, "c.calls", ""), "-", 1) : 0;
}

GLASSTEST_FUNCTION void glasstest_trace(unsigned long call, long base, long flag)
{
    /* It stops at as many entries as a journal holds. */
    static long size;
    char path[GLASSTEST_PATH_SIZE];
    unsigned char entry[8];
    int at;
    for (at = 0; at < 4; at++) {
        entry[at] = (unsigned char)(call >> 8 * at);
        entry[4 + at] = (unsigned char)((base + flag) >> 8 * at);
    }
    if (base >= 0 && size < 8L << 25)
        size = glasstest_append(glasstest_join(path, glasstest_lane, ".trace", ""), entry, sizeof entry);
}

/* The flags are declared after this word's semicolon. */
extern int glasstest_runtime_ends;
