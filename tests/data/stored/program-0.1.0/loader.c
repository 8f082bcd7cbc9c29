/*
 * A small data loader: it takes its rank from the launcher, and reads just its own TFRecord
 * records. For each it prints the split, the shard, the record's number and its size.
 *
 *     mpirun -n 4 ./loader digits train
 */
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <tfdsname/tfdsname.h>

/* A record is its length (8 bytes, little-endian), a checksum, the data and another checksum. */
enum { HEADER = 12, FOOTER = 4, LARGEST_RECORD = 1 << 30 };

static bool add_worker(tfdsname_options *options, tfdsname_error **error)
{
    static const char *const variables[][2] = {{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                               {"RANK", "WORLD_SIZE"}};
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++) {
        const char *rank = getenv(variables[i][0]);
        const char *size = getenv(variables[i][1]);
        if (rank && size)
            return tfdsname_options_add_worker(options, strtoull(rank, NULL, 10),
                                               strtoull(size, NULL, 10), error);
    }
    *error =
        tfdsname_error_new(TFDSNAME_ERROR_ARGUMENT, "start this with mpirun or torchrun", NULL);
    return false;
}

static bool read_length(FILE *file, size_t *length)
{
    unsigned char header[HEADER];
    if (fread(header, sizeof header, 1, file) != 1)
        return false;
    uint64_t value = 0;
    for (int i = 7; i >= 0; i--)
        value = value << CHAR_BIT | header[i];
    *length = (size_t)value;
    return value <= LARGEST_RECORD;
}

static bool read_row(const tfdsname_plan *plan, size_t row)
{
    FILE *file = fopen(tfdsname_plan_path(plan, row), "rb");
    if (!file)
        return false;
    uint64_t skip = tfdsname_plan_skip(plan, row);
    bool fine = true;
    for (uint64_t i = 0; fine && i < skip + tfdsname_plan_take(plan, row); i++) {
        size_t length = 0;
        fine = read_length(file, &length);
        if (fine && i < skip) {
            fine = fseek(file, (long)length + FOOTER, SEEK_CUR) == 0;
        } else if (fine) {
            char *record = malloc(length + FOOTER);
            fine = record && fread(record, length + FOOTER, 1, file) == 1;
            if (fine) /* A real loader would decode the record here. */
                printf("%s\t%" PRIu64 "\t%" PRIu64 "\t%zu\n", tfdsname_plan_split(plan, row),
                       tfdsname_plan_index(plan, row), i, length);
            free(record);
        }
    }
    return fclose(file) == 0 && fine;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("usage: loader DATASET SPLIT\n", stderr);
        return 2;
    }
    tfdsname_error *error = NULL;
    tfdsname_options *options = tfdsname_options_new();
    tfdsname_dataset *dataset =
        add_worker(options, &error) ? tfdsname_dataset_open(argv[1], options, &error) : NULL;
    tfdsname_plan *plan = dataset ? tfdsname_plan_new(dataset, argv[2], options, &error) : NULL;
    bool fine = plan != NULL;
    if (!plan)
        fprintf(stderr, "loader: %s\n", tfdsname_error_message(error));
    for (size_t row = 0; fine && row < tfdsname_plan_count(plan); row++) {
        fine = read_row(plan, row);
        if (!fine)
            fprintf(stderr, "loader: can't read %s\n", tfdsname_plan_path(plan, row));
    }
    tfdsname_plan_free(plan);
    tfdsname_dataset_free(dataset);
    tfdsname_options_free(options);
    tfdsname_error_free(error);
    return fine ? 0 : 1;
}
