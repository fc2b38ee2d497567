#include "reports/record/object_tests.h"

const struct point *object_test_at_end(const struct record *record, const char *pattern,
                                       bool of_largest)
{
    double bytes = NAN;
    EACH(component, record->workload.components)
        bytes = (of_largest ? fmax : fmin)(bytes, component->files.max_bytes);
    EACH(test, record->tests)
        if (test->valid && text_equal(test->test.pattern, pattern) &&
            (double)test->test.block_bytes == bytes)
            return test;
    return NULL;
}
