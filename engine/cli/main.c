
#include "config/base/words.h"
#include "config/options.h"
#include "config/version.h"
#include "engine/cli/help.h"
#include "engine/cli/supervisor.h"
#include "engine/cluster/cluster.h"
#include "engine/cluster/launch.h"
#include "engine/host/resources.h"
#include "engine/host/spawn.h"
#include "engine/tracing/tracer.h"

static const struct command_spec *find_command(const char *name, struct error *error)
{
    AUTO(strings) names = {0};
    EACH_COMMAND(command) {
        if (text_equal(command->name, name))
            return command;
        strings_add(&names, command->name);
    }
    if (*name == '-')
        refuse(error, "bad-arguments",
               "a command must come before the option %.80s; see aiload --help", name);
    else
        refuse(error, "unknown-command",
               "unknown command '%.80s'; the nearest is %s (see aiload --help)", name,
               text_nearest(name, &names));
    return NULL;
}

/* mpiexec can give ranks different command lines, and they would then wait for each other forever.
 */
static bool check_same_call(int argc, char **argv, struct error *error)
{
    AUTO_FREE char *own = strings_as_command(&(struct strings){argv + 1, (size_t)argc - 1});
    AUTO(strings) calls = {0};
    all_ranks_share(own, &calls);
    for (size_t client = 1; client < calls.count; client++)
        if (!text_equal(calls.items[client], calls.items[0]))
            return refuse(error, "clients-differ",
                          "client %zu has a different command line from client 0; start every "
                          "client with the same one",
                          client);
    return true;
}

/* Plain aiload may be meant to run by itself on each host; aiload-mpi never is. */
static bool check_launch(struct error *error)
{
    const char *sign = launch_sign_of_lost_ranks();
    if (!sign)
        return true;
    if (transport_library() != LIBRARY_NONE)
        return refuse(
            error, "wrong-launcher",
            "a launcher started several ranks (%s), but each would run alone: it does not "
            "match the MPI library of this aiload-mpi; use the mpiexec of %s",
            sign,
            transport_library() == LIBRARY_OPEN_MPI ? "Open MPI"
                                                    : "the MPICH that it was built with");
    console_say("warning: a launcher started several ranks (%s), but plain aiload runs alone on "
                "each; for one run across all of them, use aiload-mpi",
                sign);
    return true;
}

static bool run_command_line(const struct command_spec *command, int argc, char **argv,
                             struct error *error)
{
    AUTO(settings) settings;
    settings_init(&settings, command->id);
    if (!all_ranks_agree(options_parse(&settings, argc, argv, error), error))
        return false;
    if (settings.help)
        return console_emit(help_for(command), error);
    const bool takes_clients = command->id & CLUSTER_COMMANDS;
    if (cluster_has_several() && !takes_clients)
        return refuse(
            error, "wrong-launcher",
            "%s works on one host only; run it with aiload, not with mpiexec and aiload-mpi",
            command->name);
    if (settings.operands.count < command->min_operands)
        return refuse(error, "bad-arguments", "too few arguments; usage: aiload %s [options] %s",
                      command->name, command->operands);
    if (command->max_operands && settings.operands.count > command->max_operands)
        return refuse(
            error, "bad-arguments", "unexpected argument '%.200s'; usage: aiload %s [options] %s",
            settings.operands.items[command->max_operands], command->name, command->operands);
    if (takes_clients && !check_launch(error))
        return false;
    return command->run(&settings, error);
}

static bool dispatch(int argc, char **argv, struct error *error)
{
    if (argc < 2)
        return refuse(error, "bad-arguments",
                      "name a command, as in: aiload run --quick DIR (see aiload --help)");
    if (text_equal(argv[1], "--version") || text_equal(argv[1], "-V"))
        return console_emit(xstrdup("aiload " AILOAD_VERSION "\n"), error);
    const bool wants_help =
        text_equal(argv[1], "--help") || text_equal(argv[1], "-h") || text_equal(argv[1], "help");
    if (wants_help && argc == 2)
        return console_emit(help_overview(), error);
    const struct command_spec *command = find_command(argv[1 + wants_help], error);
    if (!command)
        return false;
    if (wants_help)
        return console_emit(help_for(command), error);
    return run_command_line(command, argc - 1, argv + 1, error);
}

int main(int argc, char **argv)
{
    tracer_unshield(argc, argv);
    /* Otherwise a data file could be opened as a closed standard stream, and be printed to. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY) < 0)
            _exit(STATUS_FAILED);
    /* Both signals then surface as errors of the write, which can be reported. */
    spawn_ignore_signal(SIGPIPE);
    spawn_ignore_signal(SIGXFSZ);
    resources_spare_addresses();
    const bool has_threads = transport_start();
    struct error error = {0};
    if (!has_threads)
        refuse(&error, "wrong-launcher",
               "this MPI library cannot be used by a program with threads; build aiload-mpi with "
               "MPICH or Open MPI");
    else if (check_same_call(argc, argv, &error) && dispatch(argc, argv, &error))
        error = (struct error){0};
    if (error.status == STATUS_REFUSED && *error.code)
        console_say("%s [%s]", error.message, error.code);
    else if (*error.message)
        console_say("%s", error.message);
    /* A signal may have reached only one client, and all must end alike. */
    const int signal_number = (int)all_ranks_max(supervisor_signal());
    const int status = (int)error.status + (error.status == STATUS_SIGNAL ? signal_number : 0);
    transport_stop(status);
    return status;
}
