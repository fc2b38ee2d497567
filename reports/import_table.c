#include "reports/import_table.h"

#include <ctype.h>

#include "config/limits.h"
#include "reports/cells.h"

#define PUBLISHED_COLUMNS 4
#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

struct raw_row {
    struct strings cells;
    size_t numbers;
    size_t line;
};

struct table {
    const char *name;
    struct error *error;
    struct imported_rows *result;
    struct raw_row rows[MAX_POINTS];
    size_t count;
    enum sfssum_column order[PUBLISHED_COLUMNS];
    bool has_remarks; /* the header names more than four columns */
    bool expects_row; /* just after the header or a row */
};

struct imported_row *imported_rows_add(struct imported_rows *rows, size_t line)
{
    rows->items = xreallocarray(rows->items, rows->count + 1, sizeof *rows->items);
    struct imported_row *row = &rows->items[rows->count++];
    *row = (struct imported_row){.valid = true, .line = line};
    for (int column = 0; column < SFSSUM_COLUMNS; column++)
        row->of[column] = NAN;
    return row;
}

static void copy_name_after(const char *line, const char *lead, char name[33])
{
    const char *found = strcasestr(line, lead);
    if (!found || *name)
        return;
    found += strlen(lead) + strspn(found + strlen(lead), " ");
    text_copy(name, MIN(strspn(found, NAME_LETTERS) + 1, 33), found);
}

/* Takes the order of the columns from where their words stand. */
static bool read_header(struct table *table, const char *line, size_t number)
{
    static const enum sfssum_column columns[] = {SFSSUM_LOAD, SFSSUM_LATENCY, SFSSUM_ACHIEVED,
                                                 SFSSUM_TOTAL_KBPS};
    static const char *const other_units[] = {"usec", "(us)", "\u00b5s", "(sec)",
                                              "GB/",  "KB/",  "GiB/"};
    const char *load =
        strcasestr(line, "metric") ? strcasestr(line, "metric") : strcasestr(line, "load");
    const char *words[] = {load ? load : line, strcasestr(line, "latency"), strcasestr(line, "ops"),
                           strcasestr(line, "mb")};
    if (!words[1] || !words[2] || strlen(line) > 200 || table->count)
        return true;
    for (size_t i = 0; i < COUNT_OF(other_units); i++)
        if (strcasestr(line, other_units[i]))
            return refuse(
                table->error,
                "%s:%zu: the header has the unit '%s', but a published table is in msec and MB/Sec",
                table->name, number, other_units[i]);
    AUTO_STRINGS struct strings names = {0};
    cells_split(line, &names);
    table->has_remarks = names.count > PUBLISHED_COLUMNS && strpbrk(line, "\t,;|");
    table->expects_row = true;
    for (size_t i = 0; words[3] && i < PUBLISHED_COLUMNS; i++) {
        size_t place = 0;
        for (size_t j = 0; j < PUBLISHED_COLUMNS; j++)
            place += words[j] < words[i] || (words[j] == words[i] && j < i);
        table->order[place] = columns[i];
    }
    return true;
}

static bool says_invalid(const char *cell)
{
    return strcasestr(cell, "invalid") || strcasecmp(cell, "no") == 0;
}

static bool is_row(const struct table *table, const struct raw_row *row)
{
    const size_t words = row->cells.count - row->numbers;
    const char *last = words ? row->cells.items[row->cells.count - 1] : "";
    if (row->numbers == PUBLISHED_COLUMNS)
        return words == 0 || (table->has_remarks && table->expects_row && !cell_is_number(last)) ||
               (words == 1 && (says_invalid(last) || strcasecmp(last, "yes") == 0 ||
                               strcasecmp(last, "valid") == 0));
    return row->numbers == SFSSUM_COLUMNS && (words == 1 || (words == 2 && says_invalid(last)));
}

/* Skipping a damaged row would give a wrong score without a word. */
static bool is_damaged_row(const struct table *table, const struct raw_row *row)
{
    size_t numbers = 0;
    for (size_t i = 0; i < row->cells.count; i++)
        numbers += cell_is_number(row->cells.items[i]);
    if (table->expects_row)
        return row->numbers > 0 || (numbers >= 2 && 2 * numbers >= row->cells.count);
    return numbers >= 3 && numbers + 1 >= row->cells.count;
}

/* The sfssum of a point where no op completed has this for its latency. */
static bool is_unmeasured(const char *cell)
{
    return strcasecmp(cell, "nan") == 0;
}

static bool read_line(struct table *table, char *line, size_t number)
{
    copy_name_after(line, "workload:", table->result->workload);
    copy_name_after(line, "Solution 2020_", table->result->workload);
    copy_name_after(line, "Business Metric (", table->result->metric);
    line[strcspn(line, "#")] = 0;
    struct raw_row row = {.line = number};
    cells_split(line, &row.cells);
    while (row.numbers < row.cells.count &&
           (cell_is_number(row.cells.items[row.numbers]) ||
            (row.numbers == SFSSUM_LATENCY && row.cells.count > SFSSUM_COLUMNS &&
             is_unmeasured(row.cells.items[row.numbers]))))
        row.numbers++;
    if (is_row(table, &row) && table->count < MAX_POINTS) {
        table->rows[table->count++] = row;
        table->expects_row = true;
        return true;
    }
    const bool damaged = is_damaged_row(table, &row);
    const bool blank = !line[strspn(line, " \t,;|-=:\"")];
    strings_free(&row.cells);
    if (damaged)
        return refuse(table->error,
                      "%s:%zu: '%.60s' is not one of at most %d rows of 4 numbers (load, latency, "
                      "ops/s, MB/s) or of an sfssum file; mend or remove the line",
                      table->name, number, text_trim(line), MAX_POINTS);
    table->expects_row = table->expects_row && blank;
    return read_header(table, line, number);
}

static enum sfssum_column column_at(const struct table *table, const struct raw_row *row,
                                    size_t index)
{
    return row->numbers == SFSSUM_COLUMNS ? (enum sfssum_column)index : table->order[index];
}

/* "2,175" is two things, so the file as a whole has to show which mark it uses. */
static bool find_decimal_mark(const struct table *table, char *mark)
{
    const struct raw_row *doubtful = NULL;
    const char *doubtful_cell = "";
    *mark = 0;
    for (const struct raw_row *row = table->rows; row < table->rows + table->count; row++) {
        for (size_t i = 0; i < row->numbers; i++) {
            const char *cell = row->cells.items[i];
            const char proven = cell_decimal_mark(cell);
            if (proven && *mark && proven != *mark)
                return refuse(table->error,
                              "%s:%zu: '%s' has another decimal mark than the numbers before it; "
                              "use one throughout",
                              table->name, row->line, cell);
            *mark = (char)(proven ? proven : *mark);
            const bool plain_latency =
                column_at(table, row, i) == SFSSUM_LATENCY && !strchr(cell, ',');
            if (!proven && !doubtful && strpbrk(cell, ".,") && !plain_latency) {
                doubtful = row;
                doubtful_cell = cell;
            }
        }
    }
    if (!*mark && doubtful)
        return refuse(table->error,
                      "%s:%zu: the mark in '%s' could be for decimals or thousands; write decimal "
                      "points and no thousands marks",
                      table->name, doubtful->line, doubtful_cell);
    *mark = (char)(*mark ? *mark : '.');
    return true;
}

static bool convert_row(const struct table *table, const struct raw_row *raw, char mark)
{
    struct imported_row *row = imported_rows_add(table->result, raw->line);
    if (raw->numbers != table->rows[0].numbers)
        return refuse(table->error,
                      "%s:%zu: this row has other columns than the one on line %zu; keep one table",
                      table->name, raw->line, table->rows[0].line);
    for (size_t i = 0; i < raw->numbers; i++) {
        const char *cell = raw->cells.items[i];
        row->of[column_at(table, raw, i)] = is_unmeasured(cell) ? NAN : cell_value(cell, mark);
        if (!is_unmeasured(cell) && isnan(cell_value(cell, mark)))
            return refuse(table->error, "%s:%zu: '%s' is not a number", table->name, raw->line,
                          cell);
    }
    for (size_t i = raw->numbers; i < raw->cells.count; i++)
        row->valid = row->valid && !says_invalid(raw->cells.items[i]);
    if (raw->numbers == PUBLISHED_COLUMNS)
        row->of[SFSSUM_TOTAL_KBPS] *= 1000;
    else
        text_copy(table->result->workload, sizeof table->result->workload,
                  raw->cells.items[SFSSUM_COLUMNS]);
    return true;
}

bool import_table(char *text, const char *name, struct imported_rows *rows, struct error *error)
{
    AUTO_FREE struct table *table = xcalloc(1, sizeof *table);
    *table =
        (struct table){.name = name,
                       .error = error,
                       .result = rows,
                       .order = {SFSSUM_LOAD, SFSSUM_LATENCY, SFSSUM_ACHIEVED, SFSSUM_TOTAL_KBPS}};
    bool good = true;
    size_t number = 0;
    for (char *line; good && (line = text_next_line(&text));)
        good = read_line(table, line, ++number);
    char mark = 0;
    good = good && find_decimal_mark(table, &mark);
    for (size_t i = 0; i < table->count; i++) {
        good = good && convert_row(table, &table->rows[i], mark);
        strings_free(&table->rows[i].cells);
    }
    return good;
}
