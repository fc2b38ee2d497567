#include "reports/judge/drift.h"

/* Lower than for a verdict, since a drift only ever withholds one. */
#define DRIFT_CONFIDENCE 0.8

/* The sums for a least-squares line through one side's runs, about their means. */
struct line {
    double mean_place;
    double place_squares, products, value_squares;
};

static const char *start_of(const struct record *run)
{
    return text_or(run->started_utc, "");
}

/* A run that started in the same second counts as half before. */
static double runs_before(const struct record *run, const struct group *group)
{
    double count = 0;
    EACH(other, group->runs) {
        const int order = strcmp(start_of(*other), start_of(run));
        if (order <= 0)
            count += order < 0 ? 1 : 0.5;
    }
    return count;
}

static struct line line_through(const struct group *side, struct numbers values,
                                const struct group *other)
{
    AUTO_FREE struct numbers places = {0};
    AUTO_FREE struct numbers logarithms = {0};
    EACH(run, side->runs)
        *APPEND(places) = runs_before(*run, side) + runs_before(*run, other);
    EACH(value, values)
        *APPEND(logarithms) = log(*value);
    const double mean_value = statistics_sample(logarithms).mean;
    struct line line = {.mean_place = statistics_sample(places).mean};
    for (size_t i = 0; i < MIN(places.count, logarithms.count); i++) {
        const double place = places.items[i] - line.mean_place;
        const double value = logarithms.items[i] - mean_value;
        line.place_squares += place * place;
        line.products += place * value;
        line.value_squares += value * value;
    }
    return line;
}

struct drift drift_of(const struct group *reference, struct numbers reference_values,
                      const struct group *variant, struct numbers variant_values)
{
    const struct line a = line_through(reference, reference_values, variant);
    const struct line b = line_through(variant, variant_values, reference);
    const bool slope_the_same_way = a.products * b.products > 0;
    if (!slope_the_same_way)
        return (struct drift){0};

    /* One slope for both sides, each at its own level. */
    const double place_squares = a.place_squares + b.place_squares;
    const double slope = (a.products + b.products) / place_squares;
    const double degrees = (double)(reference_values.count + variant_values.count) - 3;
    const double unexplained = a.value_squares + b.value_squares - slope * slope * place_squares;
    const double slope_error = sqrt(fmax(0, unexplained) / degrees / place_squares);
    if (fabs(slope) <= statistics_student_t(DRIFT_CONFIDENCE, degrees) * slope_error)
        return (struct drift){0};
    return (struct drift){.per_run = slope, .between_sides = slope * (b.mean_place - a.mean_place)};
}
