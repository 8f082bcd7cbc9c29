/*
 * Prints the examples of a split of JSON lines in an object store. Ctrl-C ends any wait.
 *
 *     ./store s3://bucket/corpus train
 */
#include <signal.h>
#include <stdio.h>
#include <tfdsname/tfdsname.h>

static volatile sig_atomic_t is_interrupted;

static void interrupt(int number)
{
    is_interrupted = number;
}

static bool goes_on(void *data, uint64_t done, uint64_t total)
{
    (void)data, (void)done, (void)total;
    return !is_interrupted;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("usage: store URL SPLIT\n", stderr);
        return 2;
    }
    (void)signal(SIGINT, interrupt);
    tfdsname_options *options = tfdsname_options_new();
    tfdsname_options_set_progress(options, goes_on, NULL);
    tfdsname_rclone *rclone = tfdsname_options_use_rclone(options, false);

    tfdsname_error *error = NULL;
    tfdsname_dataset *dataset = tfdsname_dataset_open(argv[1], options, &error);
    tfdsname_reader *reader =
        dataset ? tfdsname_reader_open(dataset, argv[2], options, NULL, &error) : NULL;
    if (reader) {
        tfdsname_reader_set_progress(reader, goes_on, NULL);
        const void *bytes;
        size_t length;
        while (tfdsname_reader_next(reader, &bytes, &length, &error) == 1)
            printf("%.*s\n", (int)length, (const char *)bytes);
    }
    if (error)
        fprintf(stderr, "store: %s\n", tfdsname_error_message(error));
    int status = error ? 1 : 0;

    tfdsname_error_free(error);
    tfdsname_reader_free(reader);
    tfdsname_dataset_free(dataset);
    tfdsname_options_free(options);
    tfdsname_rclone_free(rclone);
    return status;
}
