/* Input: a CSV file. It is read with each choice of header and quotes. */
#include "container/container.h"
#include "formats/csv_scan.h"
#include "support.h"

static tn_stream stream_of(const uint8_t *data, size_t size, tn_dialect dialect)
{
    tn_stream stream = tn_excerpt(data, size, 0);
    stream.dialect = dialect;
    return stream;
}

/* A scan must not depend on where its bytes are cut. */
static void require_same_scan(const tn_heading *heading, const uint8_t *data, size_t size)
{
    tn_csv_scan whole = tn_csv_scan_at(heading, 0), bytewise = whole;
    tn_csv_stop stop = TN_CSV_MORE;
    for (size_t i = 0; !stop && i < size; i++)
        stop = tn_csv_feed(&bytewise, data + i, 1);
    REQUIRE(tn_csv_feed(&whole, data, size) == stop);
    REQUIRE(whole.offset == bytewise.offset && whole.rows == bytewise.rows &&
            whole.line_ends == bytewise.line_ends && whole.separators == bytewise.separators);
}

static void try_dialect(const uint8_t *data, size_t size, tn_dialect dialect)
{
    const tn_container *csv = tn_container_named("csv");
    tn_stream stream = stream_of(data, size, dialect);
    tn_verdict verified = csv->verify(&stream);
    g_auto(tn_heading) heading = {0};
    stream = stream_of(data, size, dialect);
    if (csv->read_heading(&stream, &heading).is != TN_WHOLE) {
        REQUIRE(verified.is != TN_WHOLE);
        return;
    }
    require_same_scan(&heading, data, size);
    stream = stream_of(data, size, dialect);
    stream.heading = &heading;
    g_auto(tn_example) row = {0};
    uint64_t count = 0;
    tn_verdict read;
    for (; (read = csv->next(&stream, &row)).is == TN_WHOLE && read.examples; count++)
        REQUIRE(tn_part_count(&row) == tn_part_count(&heading.row));
    REQUIRE(read.is == verified.is && (read.is != TN_WHOLE || count == verified.examples));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    for (tn_choice header = TN_UNSAID; size && header <= TN_YES; header++) {
        try_dialect(data, size, (tn_dialect){header, TN_YES});
        try_dialect(data, size, (tn_dialect){header, TN_NO});
    }
    return 0;
}
