#include "reports/measure/statistics.h"

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double statistics_quantile(struct numbers values, double fraction)
{
    size_t count = 0;
    AUTO_FREE double *sorted = xcalloc(values.count, sizeof *sorted);
    EACH(value, values)
        if (!isnan(*value))
            sorted[count++] = *value;
    if (count == 0)
        return NAN;
    qsort(sorted, count, sizeof *sorted, compare_doubles);
    const double position = fraction * (double)(count - 1);
    const size_t below = (size_t)position;
    return sorted[below] +
           (sorted[MIN(below + 1, count - 1)] - sorted[below]) * (position - (double)below);
}

struct sample statistics_sample(const double *values, size_t count)
{
    /* Measured from the first, so that equal values give exactly that value and no variance. */
    double offset = 0;
    double squares = 0;
    for (size_t i = 0; i < count; i++)
        offset += (values[i] - values[0]) / (double)count;
    const double mean = count ? values[0] + offset : NAN;
    for (size_t i = 0; i < count; i++)
        squares += (values[i] - mean) * (values[i] - mean);
    return (struct sample){count, mean, count > 1 ? squares / (double)(count - 1) : NAN};
}

/* Simpson's rule on cos^power from 0 to `angle`. */
static double cosine_power_area(double power, double angle)
{
    enum { STEPS = 256 };
    double sum = 1 + pow(cos(angle), power);
    for (int i = 1; i < STEPS; i++)
        sum += (i % 2 ? 4 : 2) * pow(cos(angle * i / STEPS), power);
    return sum * angle / STEPS / 3;
}

/* With t = sqrt(degrees) * tan(angle), the density is a power of cos(angle). Its area is concave
 * in the angle, so Newton's method climbs to the answer from 0 without overshooting. */
double statistics_student_t(double confidence, double degrees)
{
    const double wanted =
        confidence * sqrt(M_PI) / 2 * exp(lgamma(degrees / 2) - lgamma((degrees + 1) / 2));
    double angle = 0;
    for (int round = 0; round < 60; round++) {
        const double step =
            (wanted - cosine_power_area(degrees - 1, angle)) / pow(cos(angle), degrees - 1);
        angle = fmin(angle + step, M_PI_2 - 1e-9);
        if (fabs(step) < 1e-10)
            break;
    }
    return sqrt(degrees) * tan(angle);
}

struct interval statistics_welch(struct sample a, struct sample b, double confidence)
{
    const double a_part = a.variance / (double)a.count;
    const double b_part = b.variance / (double)b.count;
    const double variance = a_part + b_part;
    double reach = variance; /* right for 0 and for NAN */
    if (variance > 0) {
        const double degrees =
            variance * variance /
            (a_part * a_part / (double)(a.count - 1) + b_part * b_part / (double)(b.count - 1));
        reach = statistics_student_t(confidence, fmax(degrees, 1)) * sqrt(variance);
    }
    return (struct interval){b.mean - a.mean - reach, b.mean - a.mean + reach};
}
