#include "workloads/inference/prompts.h"

struct prompts prompts_new(void)
{
    struct prompts prompts = {0};
    *PUSH(prompts.stretches) = (struct stretch){0};
    return prompts;
}

uint32_t prompts_add_stretch(struct prompts *prompts, uint32_t parent, uint32_t end)
{
    const uint32_t first = prompts_chunks_up_to(prompts, parent);
    *PUSH(prompts->stretches) = (struct stretch){parent, first, end - first};
    return (uint32_t)prompts->stretches.count - 1;
}

static int compare_arrivals(const void *left, const void *right, void *prompts)
{
    const uint32_t a = *(const uint32_t *)left;
    const uint32_t b = *(const uint32_t *)right;
    const struct prompt *items = prompts;
    if (items[a].at_ns != items[b].at_ns)
        return items[a].at_ns < items[b].at_ns ? -1 : 1;
    return a < b ? -1 : 1;
}

/* By their numbers, since qsort may reorder equal items. */
void prompts_sort(struct prompts *prompts)
{
    const struct prompt_list unsorted = prompts->list;
    AUTO_FREE uint32_t *order = xcalloc(unsorted.count, sizeof *order);
    for (uint32_t i = 0; i < unsorted.count; i++)
        order[i] = i;
    qsort_r(order, unsorted.count, sizeof *order, compare_arrivals, unsorted.items);
    prompts->list = (struct prompt_list){0};
    for (size_t i = 0; i < unsorted.count; i++)
        *PUSH(prompts->list) = unsorted.items[order[i]];
    free(unsorted.items);
}

void prompts_free(struct prompts *prompts)
{
    free(prompts->stretches.items);
    free(prompts->list.items);
    *prompts = (struct prompts){0};
}

size_t prompts_first_at(const struct prompts *prompts, uint64_t at_ns)
{
    size_t low = 0;
    for (size_t high = prompts->list.count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (prompts->list.items[middle].at_ns < at_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
