#include "reports/statistics.h"

#include <math.h>
#include <stdlib.h>

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double statistics_quantile(double *values, size_t count, double fraction)
{
    if (count == 0)
        return NAN;
    qsort(values, count, sizeof *values, compare_doubles);
    const double position = fraction * (double)(count - 1);
    const size_t below = (size_t)position;
    const size_t above = below + 1 < count ? below + 1 : below;
    return values[below] + (values[above] - values[below]) * (position - (double)below);
}

double statistics_median_of_others(json_object *items, json_object *item, const char *key,
                                   const char *peer_key)
{
    AUTO_FREE double *values = xcalloc(js_length(items), sizeof *values);
    size_t count = 0;
    JS_EACH(other, items)
        if (other != item && (!peer_key || js_text_is(other, peer_key, js_text(item, peer_key))) &&
            !isnan(js_number(other, key)))
            values[count++] = js_number(other, key);
    return statistics_quantile(values, count, 0.5);
}
