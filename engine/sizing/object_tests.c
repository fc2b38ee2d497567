#include "engine/sizing/object_tests.h"

#include "engine/cluster/cluster.h"
#include "reports/record/object_tests.h"
#include "workloads/loader.h"

/* These two are WARP's defaults. */
#define LARGE_OBJECT_BYTES (10 * MIB)
#define USUAL_STREAMS 20
#define SMALL_OBJECT_BYTES (64 * KIB)
#define USUAL_LARGE_OBJECTS 256
/* With fewer, a stream of the mix often has no object of its own to delete. */
#define OBJECTS_FOR_EACH_STREAM 8
#define SMALL_FOR_EACH_LARGE 8
#define MAX_SMALL_OBJECTS 10000
#define MAX_KINDS_IN_TEST 4

struct object_test {
    const char *pattern;
    struct {
        enum op_kind kind;
        uint16_t percent;
    } mix[MAX_KINDS_IN_TEST];
};

/* Those that only read come first, so that no removal is still going on in the server. */
static const struct object_test tests[] = {
    {"GET", {{OP_READ, 100}}},
    {"STAT", {{OP_STAT, 100}}},
    {"LIST", {{OP_LIST, 100}}},
    {"PUT", {{OP_CREATE, 100}}},
    {"mix", {{OP_READ, 45}, {OP_STAT, 30}, {OP_CREATE, 15}, {OP_UNLINK, 10}}},
    {"DELETE", {{OP_UNLINK, 100}}}};

/* Each test puts in its own streams and ops. */
static char *component_text(const char *name, uint64_t objects, uint64_t object_bytes)
{
    const uint64_t per_folder = MIN(objects, (uint64_t)OBJECTS_PER_FOLDER);
    return xasprintf(
        "<component name='%s' instances='1' ops-per-second='1'><files directories='%" PRIu64
        "' per-directory='%" PRIu64 "' size='%" PRIu64 "' shared-by='component'/>"
        "<op kind='read' percent='100' size='%" PRIu64 "'/></component>",
        name, objects / per_folder, per_folder, object_bytes, object_bytes);
}

bool object_tests_prepare(struct baseline_options *baseline, struct strings *notices,
                          struct workload *workload, struct error *error)
{
    if (baseline->curve || baseline->grid || baseline->members)
        return refuse(error, "no-effect",
                      "--curve, --grid and --members are for a mount, and do not apply to a "
                      "bucket; leave them out");
    if (!baseline->streams)
        baseline->streams = USUAL_STREAMS;
    const uint64_t enough = OBJECTS_FOR_EACH_STREAM * baseline->streams;
    const uint64_t large = baseline->size_bytes ? baseline->size_bytes / LARGE_OBJECT_BYTES
                                                : MAX(enough, (uint64_t)USUAL_LARGE_OBJECTS);
    if (large == 0)
        return refuse(error, "bad-value",
                      "--size must be at least 10 MiB on a bucket, for one large object");
    if (large < enough)
        strings_addf(notices,
                     "with this --size, the 10 MiB mix will often have to delete an empty object; "
                     "give %s or more for a true mix",
                     format_size((double)(enough * LARGE_OBJECT_BYTES)).text);
    AUTO_FREE char *of_large = component_text("LARGE", large, LARGE_OBJECT_BYTES);
    AUTO_FREE char *of_small =
        component_text("SMALL", MIN(SMALL_FOR_EACH_LARGE * large, (uint64_t)MAX_SMALL_OBJECTS),
                       SMALL_OBJECT_BYTES);
    AUTO_FREE char *xml = xasprintf("<workload name='BASELINE'><limits overall-rate='0' "
                                    "stream-rate='0' balance='100'/>%s%s</workload>",
                                    of_large, of_small);
    if (!workload_parse_text(workload, xml, "--size", error))
        return false;
    EACH_COMPONENT(component, workload)
        component->instances = (uint32_t)baseline->streams;
    const uint64_t bytes = file_set_bytes(&workload->components[0].files);
    if (baseline->size_bytes && bytes != baseline->size_bytes)
        strings_addf(notices, "--size is rounded down to %s, for whole objects in equal folders",
                     format_size((double)bytes).text);
    return true;
}

static struct workload workload_for(const struct workload *base, const struct component *objects,
                                    const struct object_test *test)
{
    struct workload workload = *base;
    struct component *component = &workload.components[0];
    *component = *objects;
    workload.component_count = 1;
    component->ops_per_ks = 0;
    component->op_count = 0;
    component->deck_size = 100;
    EACH_IN_ARRAY(share, test->mix)
        if (share->percent)
            component->ops[component->op_count++] = (struct op_spec){
                .kind = share->kind,
                .size_bytes = op_transfers(share->kind) ? (uint32_t)objects->files.max_bytes : 0,
                .cards = share->percent};
    /* A test writes no more than the large objects take, however fast the server is. */
    const uint64_t room = file_set_bytes(&base->components[0].files) / objects->files.max_bytes;
    component->overwrites_after =
        (uint32_t)MIN(MAX(room / objects->instances, 1u), (uint64_t)MAX_FILES_OF_SET);
    if (test->mix[0].kind == OP_UNLINK)
        component->stock_files = (uint32_t)MIN(room, 2 * (uint64_t)objects->files.count);
    return workload;
}

static bool run_test(struct session *session, const struct component *objects,
                     const struct object_test *test, struct error *error)
{
    const struct plan *plan = &session->plan;
    const struct workload workload = workload_for(&plan->workload, objects, test);
    struct label pattern = label_of("%s", test->pattern);
    struct label name =
        label_of("%s %s", format_size((double)objects->files.max_bytes).text, test->pattern);
    const struct baseline_test described = {
        .name = name.text,
        .pattern = pattern.text,
        .group = GROUP_OBJECTS,
        .block_bytes = objects->files.max_bytes,
        .read_percent = test->mix[0].kind == OP_READ ? test->mix[0].percent : 0,
        .streams = (uint64_t)objects->instances * transport_size(),
        .percent_of_peak = NAN};
    const struct point_order order = {.workload = &workload,
                                      .load = transport_size(),
                                      .warmup_ns = plan->options.warmup_ns,
                                      .runtime_ns = plan->options.runtime_ns,
                                      .title = name.text,
                                      .test = &described};
    AUTO(point) point = {0};
    return session_measure(session, &order, &point, error);
}

bool object_tests_run(struct session *session, struct error *error)
{
    EACH_IN_ARRAY(test, tests)
        EACH_COMPONENT(objects, &session->plan.workload)
            if (!run_test(session, objects, test, error))
                return false;
    return true;
}
