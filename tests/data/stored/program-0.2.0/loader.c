/* Uses what release 0.2.0 added, through that release's headers. loader DATASET */
#include <inttypes.h>
#include <stdio.h>
#include <tfdsname/tfdsname.h>

int main(int argc, char **argv)
{
    tfdsname_error *error = NULL;
    tfdsname_options *options = tfdsname_options_new();
    tfdsname_options_set_splits_to_count(options, "train");
    tfdsname_options_set_shuffle(options, 7, 2);
    bool fine = argc == 2 && tfdsname_options_set_node(options, 1, 2, &error) &&
                tfdsname_options_add_worker(options, 0, 3, &error) &&
                tfdsname_options_add_resume(options, 2, (uint64_t[]){4, 3}, 2, &error) &&
                tfdsname_options_set_batch(options, 4, true, &error);
    tfdsname_dataset *dataset = fine ? tfdsname_dataset_open(argv[1], options, &error) : NULL;
    tfdsname_plan *plan = dataset ? tfdsname_plan_new(dataset, "train", options, &error) : NULL;
    for (size_t row = 0; plan && row < tfdsname_plan_count(plan); row++)
        printf("%" PRIu64 " %" PRIu64 " %" PRIu64 "\n", tfdsname_plan_index(plan, row),
               tfdsname_plan_skip(plan, row), tfdsname_plan_take(plan, row));
    tfdsname_reader *reader = plan ? tfdsname_reader_new(plan, options, &error) : NULL;
    const void *bytes;
    uint32_t sum = 0;
    for (size_t length; reader && tfdsname_reader_next(reader, &bytes, &length, &error) > 0;) {
        for (size_t i = 0; i < length; i++)
            sum = sum * 31 + ((const unsigned char *)bytes)[i];
    }
    printf("%08" PRIx32 "\n", sum);
    int status = !reader || error;
    if (error)
        fprintf(stderr, "%s\n", tfdsname_error_message(error));
    tfdsname_reader_free(reader);
    tfdsname_plan_free(plan);
    tfdsname_dataset_free(dataset);
    tfdsname_options_free(options);
    tfdsname_error_free(error);
    return status;
}
