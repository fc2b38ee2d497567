#include "reports/import/table.h"

#include "config/limits.h"
#include "reports/import/header.h"
#include "reports/import/heading.h"
#include "reports/import/tokens.h"

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

struct raw_row {
    struct strings cells;
    size_t numbers, line;
};

struct table {
    const char *name;
    struct error *error;
    struct imported_rows *result;
    struct raw_row rows[MAX_POINTS];
    size_t count;
    struct strings above; /* the lines before the first row */
    size_t header_line;
    struct table_header header;
    bool after_row;
    bool ended; /* by a new section of a disclosure */
};

struct imported_row *imported_rows_add(struct imported_rows *rows, size_t line)
{
    struct imported_row *row = APPEND(*rows);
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

static bool is_row(const struct raw_row *row)
{
    const size_t words = row->cells.count - row->numbers;
    return row->numbers == PUBLISHED_COLUMNS ||
           (row->numbers == SFSSUM_COLUMNS && (words == 1 || words == 2));
}

/* #REF!, #NAME?, #N/A, #NV in German, or the ##### of a column that is too narrow. */
static bool is_spreadsheet_error(const char *cell)
{
    const size_t length = strcspn(cell, " \t,;|\"");
    return *cell == '#' && length > 2 &&
           (text_starts_with(cell, "####") || (cell[1] == 'N' && strchr("/V", cell[2])) ||
            (isupper((unsigned char)cell[1]) && strchr("!?", cell[length - 1])));
}

struct likeness {
    size_t cells, numbers, errors;
    bool is_comment;
};

/* Of the whole line, since a comment mark can hide a row. */
static struct likeness likeness_of(const char *line)
{
    AUTO(strings) cells = {0};
    struct likeness likeness = {0};
    line += strspn(line, " \t");
    likeness.is_comment = *line == '#' && !is_spreadsheet_error(line);
    tokens_split(likeness.is_comment ? line + strspn(line, "#") : line, &cells);
    for (size_t i = 0; i < cells.count && !text_equal(cells.items[i], "#"); i++) {
        likeness.cells++;
        likeness.numbers += token_is_number(cells.items[i]);
        likeness.errors += is_spreadsheet_error(cells.items[i]);
    }
    return likeness;
}

static bool is_half_figures(struct likeness line)
{
    return line.numbers + line.errors >= 2 && 2 * (line.numbers + line.errors) >= line.cells;
}

/* Skipping a damaged row would give a wrong score without a word. */
static bool is_damaged_row(const struct table *table, const struct raw_row *row,
                           struct likeness line)
{
    const size_t figures = line.numbers + line.errors;
    if (line.is_comment && figures < PUBLISHED_COLUMNS)
        return false;
    const bool after_header = table->count == 0 && table->above.count &&
                              strcasestr(table->above.items[table->above.count - 1], "ops");
    if ((table->after_row || after_header) &&
        (row->numbers > 0 || (row->cells.count + line.errors > 0 && is_half_figures(line))))
        return true;
    return (figures >= 3 && figures + 1 >= line.cells) ||
           (2 * figures > SFSSUM_COLUMNS && is_half_figures(line));
}

/* The sfssum of a point where no op completed has this for its latency. */
static bool is_unmeasured(const char *cell)
{
    return strcasecmp(cell, "nan") == 0;
}

static struct raw_row split_row(const char *line, size_t number)
{
    AUTO_FREE char *content = xstrndup(line, strcspn(line, "#"));
    struct raw_row row = {.line = number};
    tokens_split(content, &row.cells);
    for (; row.numbers < row.cells.count; row.numbers++) {
        const char *cell = row.cells.items[row.numbers];
        if (!token_is_number(cell) && !(row.numbers == SFSSUM_LATENCY &&
                                        row.cells.count > SFSSUM_COLUMNS && is_unmeasured(cell)))
            break;
    }
    return row;
}

static void note_text(struct table *table, const char *line, size_t number)
{
    if (!line[strspn(line, " \t,;|-=:\"")])
        return;
    table->after_row = false;
    table->ended = table->count && strcasestr(line, "Product and Test Information");
    if (table->count)
        return;
    strings_add(&table->above, line);
    table->header_line = number;
}

static bool refuse_line(const struct table *table, const char *line, size_t number)
{
    AUTO_FREE char *copy = xstrdup(line);
    return refuse(table->error, "bad-table",
                  "%s:%zu: '%.60s' is not a row of 4 numbers (load, latency, ops/s, MB/s) or of an "
                  "sfssum file; correct or remove the line",
                  table->name, number, text_trim(copy));
}

/* What stands just above the first row is held to the same test as what stands below one. */
static bool check_above_first_row(const struct table *table)
{
    const char *above =
        table->count == 0 && table->above.count ? table->above.items[table->above.count - 1] : "";
    const struct likeness line = likeness_of(above);
    if (*above != '#' && line.cells >= PUBLISHED_COLUMNS && is_half_figures(line))
        return refuse_line(table, above, table->header_line);
    return true;
}

static bool read_line(struct table *table, char *line, size_t number)
{
    copy_name_after(line, "workload:", table->result->workload);
    copy_name_after(line, "Solution 2020_", table->result->workload);
    copy_name_after(line, "Business Metric (", table->result->metric);
    struct raw_row row = split_row(line, number);
    const struct likeness likeness = likeness_of(line);
    if (is_row(&row) && !likeness.errors && table->count < MAX_POINTS) {
        const bool good = check_above_first_row(table);
        table->rows[table->count++] = row;
        table->after_row = true;
        return good;
    }
    const bool damaged = is_damaged_row(table, &row, likeness);
    strings_free(&row.cells);
    if (damaged && table->count == MAX_POINTS)
        return refuse(table->error, "too-large", "%s:%zu: a table has at most %d rows", table->name,
                      number, MAX_POINTS);
    if (damaged)
        return refuse_line(table, line, number);
    note_text(table, line, number);
    return true;
}

static enum sfssum_column column_at(const struct table *table, const struct raw_row *row,
                                    size_t index)
{
    return row->numbers == SFSSUM_COLUMNS ? (enum sfssum_column)index : table->header.order[index];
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
            const char proven = token_decimal_mark(cell);
            if (proven && *mark && proven != *mark)
                return refuse(table->error, "ambiguous-number",
                              "%s:%zu: '%s' has a different decimal mark from the numbers before "
                              "it; use one throughout",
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
        return refuse(table->error, "ambiguous-number",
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
        return refuse(
            table->error, "bad-table",
            "%s:%zu: this row has different columns from the row on line %zu; keep one table",
            table->name, raw->line, table->rows[0].line);
    for (size_t i = 0; i < raw->numbers; i++) {
        const char *cell = raw->cells.items[i];
        row->of[column_at(table, raw, i)] = is_unmeasured(cell) ? NAN : token_value(cell, mark);
        if (!is_unmeasured(cell) && isnan(token_value(cell, mark)))
            return refuse(table->error, "not-a-number", "%s:%zu: '%s' is not a number", table->name,
                          raw->line, cell);
    }
    const size_t first_remark = raw->numbers + (raw->numbers == SFSSUM_COLUMNS);
    if (!table_header_judge(&table->header, raw->cells.items + first_remark,
                            raw->cells.count - first_remark, &row->valid, table->error))
        return fail_at(table->error, "%s:%zu", table->name, raw->line);
    if (raw->numbers == PUBLISHED_COLUMNS)
        row->of[SFSSUM_TOTAL_KBPS] *= 1000;
    else
        text_copy(table->result->workload, sizeof table->result->workload,
                  raw->cells.items[SFSSUM_COLUMNS]);
    return true;
}

static bool read_table(struct table *table, char *text)
{
    size_t number = 0;
    for (char *line; !table->ended && (line = text_next_line(&text));)
        if (!read_line(table, line, ++number))
            return false;
    if (table->count && table->rows[0].numbers == PUBLISHED_COLUMNS) {
        if (!table_header_read(&table->above, &table->header, table->error))
            return fail_at(table->error, "%s:%zu", table->name, table->header_line);
        table->result->is_published = heading_read(&table->above, &table->result->stated);
    }
    char mark = 0;
    if (!find_decimal_mark(table, &mark))
        return false;
    for (size_t i = 0; i < table->count; i++)
        if (!convert_row(table, &table->rows[i], mark))
            return false;
    return true;
}

bool import_table(char *text, const char *name, struct imported_rows *rows, struct error *error)
{
    AUTO_FREE struct table *table = xcalloc(1, sizeof *table);
    *table = (struct table){.name = name, .error = error, .result = rows};
    const bool good = read_table(table, text);
    strings_free(&table->above);
    for (size_t i = 0; i < table->count; i++)
        strings_free(&table->rows[i].cells);
    return good;
}
