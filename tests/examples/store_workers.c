/*
 * Threads and forked workers may share one rclone. Each of these prints how many examples it read:
 * four threads, a forked child, and then the main thread.
 *
 *     ./store_workers s3://bucket/corpus
 */
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <tfdsname/tfdsname.h>
#include <unistd.h>

enum { THREADS = 4 };

static const char *url;

static void *read_all(void *options)
{
    tfdsname_error *error = NULL;
    tfdsname_dataset *dataset = tfdsname_dataset_open(url, options, &error);
    tfdsname_reader *reader =
        dataset ? tfdsname_reader_open(dataset, "all", options, NULL, &error) : NULL;
    const void *bytes;
    size_t length;
    size_t count = 0;
    while (reader && tfdsname_reader_next(reader, &bytes, &length, &error) == 1)
        count++;
    dprintf(STDOUT_FILENO, "%zu%s\n", count, error ? tfdsname_error_message(error) : "");
    tfdsname_error_free(error);
    tfdsname_reader_free(reader);
    tfdsname_dataset_free(dataset);
    return NULL;
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: store_workers URL\n", stderr);
        return 2;
    }
    url = argv[1];
    tfdsname_options *options = tfdsname_options_new();
    tfdsname_rclone *rclone = tfdsname_options_use_rclone(options, false);

    pthread_t threads[THREADS];
    size_t started = 0;
    while (started < THREADS && pthread_create(&threads[started], NULL, read_all, options) == 0)
        started++;
    while (started)
        pthread_join(threads[--started], NULL);

    pid_t child = fork();
    if (child > 0)
        waitpid(child, NULL, 0);
    read_all(options);

    tfdsname_options_free(options);
    tfdsname_rclone_free(rclone);
    return child < 0;
}
