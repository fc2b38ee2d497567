#include "workloads/fit/span.h"

#include "config/base/units.h"

#define MAX_PARTS 64
/* With fewer parts, or fewer events in each, there is no telling what is usual. */
#define MIN_PARTS 8
#define MIN_EVENTS_OF_PART 8
/* Shorter pauses are only a program's pace. */
#define MIN_PAUSE_S 0.25

struct pass {
    const struct span *span;
    event_visitor *visit;
    void *context;
    uint64_t seen;
};

static void pass_on(void *context, const struct event *event)
{
    struct pass *pass = context;
    struct event timed = *event;
    timed.at_s =
        pass->seen++ < pass->span->trace->untimed_events ? 0 : event->at_s * pass->span->scale;
    if (timed.at_s >= pass->span->from_s && timed.at_s < pass->span->to_s)
        pass->visit(pass->context, &timed);
}

bool span_replay(const struct span *span, event_visitor *visit, void *context, struct error *error)
{
    return spool_replay(&span->trace->spool, pass_on, &(struct pass){span, visit, context, 0},
                        error);
}

size_t span_part_of(const struct span *span, const struct event *event, size_t count)
{
    return (size_t)fmin((event->at_s - span->from_s) / span_seconds(span) * (double)count,
                        (double)count - 1);
}

size_t span_parts(const struct span *span, double min_s, size_t max_count)
{
    const double step_s = span->trace->timing == IN_SECONDS ? 1 : 0;
    return (size_t)fmax(1, fmin(span_seconds(span) / fmax(min_s, step_s), (double)max_count));
}

struct activity {
    double first_s, last_s;
    uint64_t events;
    double first_transfer_s, last_transfer_s;
    double pause_squares; /* of the times between transfers */
};

static void note_activity(void *context, const struct event *event)
{
    struct activity *activity = context;
    activity->first_s = fmin(activity->first_s, event->at_s);
    activity->last_s = fmax(activity->last_s, event->at_s);
    activity->events++;
    if (!event_moves_data(event))
        return;
    activity->pause_squares += pow(fmax(0, event->at_s - activity->last_transfer_s), 2);
    activity->first_transfer_s = fmin(activity->first_transfer_s, event->at_s);
    activity->last_transfer_s = fmax(activity->last_transfer_s, event->at_s);
}

struct profile {
    const struct span *span;
    size_t count;
    struct part {
        double events[EVENT_KIND_COUNT], transfers, written_bytes;
    } parts[MAX_PARTS];
};

static void add_to_profile(void *context, const struct event *event)
{
    struct profile *profile = context;
    struct part *part = &profile->parts[span_part_of(profile->span, event, profile->count)];
    part->events[event->kind]++;
    part->written_bytes += event->kind == EVENT_WRITE ? (double)event->bytes : 0;
    part->transfers += event_moves_data(event);
}

/* The most of each kind, and the fewest transfers, in the second half short of its end. */
static struct part usual_bounds(const struct profile *profile)
{
    struct part bounds = {.transfers = INFINITY};
    for (size_t i = profile->count / 2; i < profile->count * 7 / 8; i++) {
        bounds.written_bytes = fmax(bounds.written_bytes, profile->parts[i].written_bytes);
        bounds.transfers = fmin(bounds.transfers, profile->parts[i].transfers);
        for (enum event_kind kind = 0; kind < EVENT_KIND_COUNT; kind++)
            bounds.events[kind] = fmax(bounds.events[kind], profile->parts[i].events[kind]);
    }
    return bounds;
}

/* Such as a scan of the files, the loading of a model, a wait, or a last check. */
static bool is_unusual(const struct part *part, const struct part *bounds)
{
    for (enum event_kind kind = 0; kind < EVENT_KIND_COUNT; kind++)
        if (part->events[kind] > 2 * bounds->events[kind] + MIN_EVENTS_OF_PART)
            return true;
    return part->transfers < bounds->transfers / 4;
}

/* People wait for a save before they stop a program, so one near the end is no winding down. */
static bool holds_save(const struct part *part, const struct part *bounds)
{
    return part->written_bytes > 2 * bounds->written_bytes;
}

/* Start-up lasts until the parts have been usual for an eighth of the time. The part beside an
 * unusual one goes too, since it may hold the rest of the same thing. */
static bool trim(struct span *span, uint64_t events, struct span_choice choice, struct error *error)
{
    const size_t max_parts = MIN(MAX_PARTS, events / MIN_EVENTS_OF_PART);
    struct profile profile = {span, .count = span_parts(span, 0, max_parts)};
    if (profile.count < MIN_PARTS)
        return true;
    if (!span_replay(span, add_to_profile, &profile, error))
        return false;
    const struct part bounds = usual_bounds(&profile);
    size_t first = 0;
    size_t end = profile.count;
    for (size_t i = 0;
         isnan(choice.from_s) && i < MIN(first + profile.count / 8, profile.count / 2); i++)
        first = is_unusual(&profile.parts[i], &bounds) ? i + 2 : first;
    for (size_t i = end; isnan(choice.to_s) && i-- > profile.count * 7 / 8 &&
                         !holds_save(&profile.parts[i], &bounds);)
        end = is_unusual(&profile.parts[i], &bounds)
                  ? i - !holds_save(&profile.parts[i - 1], &bounds)
                  : end;
    const double part_s = span_seconds(span) / (double)profile.count;
    span->to_s -= (double)(profile.count - end) * part_s;
    span->from_s += (double)first * part_s;
    return true;
}

/* Where times are whole seconds, the first and the last have only been seen in part. */
static void keep_to_whole_seconds(struct span *span, const struct activity *activity,
                                  struct span_choice choice)
{
    const bool is_long = activity->last_s - activity->first_s >= 3;
    span->from_s = ceil(is_long && isnan(choice.from_s) ? fmax(span->from_s, activity->first_s + 1)
                                                        : span->from_s);
    span->to_s = is_long && isnan(choice.to_s) ? fmin(floor(span->to_s), activity->last_s)
                                               : ceil(span->to_s);
}

/* A program that only wakes now and then, as to save, has had as many turns as bursts, which is one
 * more than lie between the first and the last. False if it is not of that kind. */
static bool take_whole_turns(struct span *span, const struct activity *activity)
{
    const double between_s = activity->last_transfer_s - activity->first_transfer_s;
    const double pause_s = activity->pause_squares / between_s; /* the one that a moment lies in */
    if (!(pause_s >
          fmax(between_s / MAX_PARTS, span->trace->timing == IN_SECONDS ? 1 : MIN_PAUSE_S)))
        return false;
    span->from_s = fmax(0, activity->first_transfer_s - pause_s / 2);
    span->to_s = span->from_s + between_s + pause_s;
    return true;
}

static bool set_ends(struct span *span, struct span_choice choice, struct error *error)
{
    const struct trace *trace = span->trace;
    struct activity activity = {INFINITY, .first_transfer_s = NAN, NAN};
    if (!span_replay(span, note_activity, &activity, error))
        return false;
    if (!activity.events)
        return refuse(error, "empty-trace",
                      "there is no I/O under --root between --from and --to; choose times within "
                      "the trace, which lasts %.2f s",
                      span->length_s);
    if (!trace->timing || !isnan(choice.duration_s) ||
        (isnan(choice.from_s) && isnan(choice.to_s) && take_whole_turns(span, &activity)))
        return true;
    span->from_s = isnan(choice.from_s) ? activity.first_s : span->from_s;
    span->to_s = isnan(choice.to_s) ? nextafter(activity.last_s, INFINITY) : span->to_s;
    if (!trim(span, activity.events, choice, error))
        return false;
    if (trace->timing == IN_SECONDS)
        keep_to_whole_seconds(span, &activity, choice);
    return true;
}

bool span_choose(struct span *span, const struct trace *trace, struct span_choice choice,
                 struct error *error)
{
    const double last_s = trace->last_s + (trace->timing == FINELY_TIMED ? 0 : 1);
    const double length_s = isnan(choice.duration_s) ? last_s : choice.duration_s;
    *span = (struct span){trace, fmax(choice.from_s, 0),
                          fmin(choice.to_s, nextafter(length_s, INFINITY)), length_s,
                          .scale = last_s > 0 ? length_s / last_s : 1};
    if (!trace->timing && isnan(choice.duration_s))
        return refuse(error, "incomplete-trace",
                      "the log has no times; %s, or say how long it lasted with --duration",
                      trace->is_from_strace ? "give strace -ttt"
                                            : "fio 3.31 and later write them with --write_iolog");
    if (!set_ends(span, choice, error))
        return false;
    if (!(span_seconds(span) >= 1e-3))
        return refuse(error, "empty-trace",
                      "all I/O under --root took less than a millisecond, which is too short to "
                      "give rates; trace for longer");
    return true;
}
