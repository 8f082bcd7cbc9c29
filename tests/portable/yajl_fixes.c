/* Fails unless the static yajl that it is linked with has the fixes for its three CVEs. */
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <yajl/yajl_common.h>
#include <yajl/yajl_tree.h>

/* Private to yajl. Its public functions reach the overflow only with gigabytes. */
void *yajl_buf_alloc(yajl_alloc_funcs *memory);
void yajl_buf_append(void *buffer, const void *bytes, size_t length);

/* The faulty decoder steps over the byte after a lone surrogate, even if the string has ended. */
static bool stays_in_string(void)
{
    yajl_val value = yajl_tree_parse("\"\\ud800ab\"", NULL, 0);
    bool stays = YAJL_IS_STRING(value) && strstr(value->u.string, "ab");
    yajl_tree_free(value);
    return stays;
}

static void *allocate(void *data, size_t size)
{
    (void)data;
    return malloc(size);
}

static void *leave_at_resize(void *data, void *bytes, size_t size)
{
    (void)data, (void)bytes, (void)size;
    _exit(0);
}

/* The faulty buffer doubles its size until that wraps to 0, and goes on. The fixed one aborts. */
static bool stops_at_overflow(void)
{
    pid_t child = fork();
    if (!child) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        yajl_alloc_funcs memory = {.malloc = allocate, .realloc = leave_at_resize};
        void *buffer = yajl_buf_alloc(&memory);
        yajl_buf_append(buffer, "a", 1);
        yajl_buf_append(buffer, "a", SIZE_MAX / 2 + 1);
        _exit(0);
    }
    int status;
    return child > 0 && waitpid(child, &status, 0) == child && WIFSIGNALED(status) &&
           WTERMSIG(status) == SIGABRT;
}

/* The faulty parser leaks the unfinished tree of a bad text. */
static bool frees_unfinished_tree(void)
{
    enum { ROUNDS = 100000 };
    char *before = sbrk(0);
    for (int i = 0; i < ROUNDS; i++)
        yajl_tree_parse("{\"a\": [1, {\"b\": ", NULL, 0);
    return (char *)sbrk(0) - before < 8L * ROUNDS;
}

static int lacks(const char *name, bool is_fixed)
{
    if (!is_fixed)
        fprintf(stderr, "this yajl lacks the fix for %s\n", name);
    return !is_fixed;
}

int main(void)
{
    int count = lacks("CVE-2017-16516", stays_in_string());
    count += lacks("CVE-2022-24795", stops_at_overflow());
    count += lacks("CVE-2023-33460", frees_unfinished_tree());
    return count != 0;
}
