#include "reports/import/header.h"

#define BREAKS " \t,;|()[]\"#:*_."
/* A header copied from a web page can have each word on a line of its own. */
#define MAX_HEADER_LINES 16

static const struct {
    enum sfssum_column column;
    const char *words;
} vocabulary[PUBLISHED_COLUMNS] = {
    {SFSSUM_LOAD, " metric load "},
    {SFSSUM_LATENCY, " latency lat response rt "},
    {SFSSUM_ACHIEVED, " ops ops/sec ops/s op/s iops "},
    {SFSSUM_TOTAL_KBPS, " mb mb/sec mb/s mbps throughput bandwidth "}};

static const char other_units[] =
    " s sec secs seconds us usec usecs \u00b5s \u03bcs microseconds ns kops kops/sec kops/s kiops "
    "kb/s kb/sec kib/s kib/sec mib/s mib/sec gb/s gb/sec gib/s gib/sec gbps kbps ";

static bool is_among(const char *word, const char *list)
{
    AUTO_FREE char *spaced = xasprintf(" %s ", word);
    return strcasestr(list, spaced) != NULL;
}

/* Where each figure's first word stands, from 1; 0 if it is absent. */
static size_t locate_figures(const struct strings *words, size_t places[PUBLISHED_COLUMNS])
{
    size_t found = 0;
    for (size_t f = 0; f < PUBLISHED_COLUMNS; f++) {
        places[f] = 0;
        for (size_t w = words->count; w > 0; w--)
            places[f] = is_among(words->items[w - 1], vocabulary[f].words) ? w : places[f];
        /* A column can be headed by its unit alone. */
        for (size_t w = words->count; w > 0 && !places[f] && vocabulary[f].column == SFSSUM_LATENCY;
             w--)
            places[f] = is_among(words->items[w - 1], " msec ms ") ? w : 0;
        found += places[f] > 0;
    }
    return found;
}

/* The fewest of the last lines that name the three measured figures; or else, the last line. */
static void header_words(const struct strings *lines, struct strings *words)
{
    size_t places[PUBLISHED_COLUMNS];
    for (size_t count = 1; count <= MIN(lines->count, MAX_HEADER_LINES); count++) {
        for (size_t i = lines->count - count; i < lines->count; i++)
            strings_split(words, lines->items[i], BREAKS);
        locate_figures(words, places);
        if (places[1] && places[2] && places[3])
            return;
        strings_free(words);
    }
    if (lines->count)
        strings_split(words, lines->items[lines->count - 1], BREAKS);
}

static void read_remarks(const struct strings *words, size_t last_place,
                         struct table_header *header)
{
    header->remarks = last_place < words->count ? REMARKS_FREE : REMARKS_NONE;
    for (size_t w = last_place; w < words->count; w++)
        if (is_among(words->items[w], " valid invalid "))
            header->remarks =
                strcasecmp(words->items[w], "valid") == 0 ? REMARKS_SAY_VALID : REMARKS_SAY_INVALID;
}

bool table_header_read(const struct strings *lines, struct table_header *header,
                       struct error *error)
{
    *header = (struct table_header){
        {SFSSUM_LOAD, SFSSUM_LATENCY, SFSSUM_ACHIEVED, SFSSUM_TOTAL_KBPS}, REMARKS_NONE};
    AUTO(strings) words = {0};
    header_words(lines, &words);
    size_t places[PUBLISHED_COLUMNS];
    if (locate_figures(&words, places) < 2)
        return true;
    EACH(word, words)
        if (is_among(*word, other_units))
            return refuse(error, "bad-table",
                          "the header has the unit '%s', but a published table is in msec, Ops/Sec "
                          "and MB/Sec; convert the figures to those units",
                          *word);
    if (!places[1] || !places[2] || !places[3])
        return refuse(error, "bad-table",
                      "the header does not name all of latency, Ops/Sec and MB/Sec, so the columns "
                      "cannot be told apart; add the missing names");
    size_t last_place = 0;
    for (size_t f = 0; f < PUBLISHED_COLUMNS; f++) {
        size_t column = 0;
        for (size_t other = 0; other < PUBLISHED_COLUMNS; other++)
            column += places[other] < places[f];
        header->order[column] = vocabulary[f].column;
        last_place = MAX(last_place, places[f]);
    }
    read_remarks(&words, last_place, header);
    return true;
}

bool table_header_judge(const struct table_header *header, char *const *remarks, size_t count,
                        bool *valid, struct error *error)
{
    const bool has_verdict_column =
        header->remarks == REMARKS_SAY_VALID || header->remarks == REMARKS_SAY_INVALID;
    *valid = true;
    for (size_t i = 0; i < count; i++) {
        const bool yes = is_among(remarks[i], " yes y true ");
        const bool no = is_among(remarks[i], " no n false ");
        if (strcasestr(remarks[i], "invalid"))
            *valid = false;
        else if ((yes || no) && has_verdict_column)
            *valid = *valid && yes == (header->remarks == REMARKS_SAY_VALID);
        else if (header->remarks != REMARKS_FREE && !is_among(remarks[i], " valid "))
            return refuse(
                error, "bad-table",
                "'%.40s' after the four figures is not understood; write INVALID or remove it",
                remarks[i]);
        else if (!isalpha((unsigned char)*remarks[i]) && *remarks[i])
            return refuse(error, "bad-table",
                          "'%.40s' is a fifth figure; keep only load, latency, ops/s and MB/s",
                          remarks[i]);
    }
    return true;
}
