/* The least that a small op can cost: the system calls of floor.xml, with two clock readings each.
 * It uses none of aiload's code, and runs a process on each CPU, so that the loops share neither
 * descriptors nor streams. The data set must exist.
 *   floor SET-FOLDER JOBS      prints the rate, and the CPU that an op takes, as JSON */
#include <fcntl.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { STREAMS_PER_JOB = 4, FILES = 8, BLOCK_BYTES = 4096, OPS_PER_CPU = 1500000 };
enum { READ_PERCENT = 37, ACCESS_PERCENT = 7 };

struct stream {
    int fd;
    char paths[FILES][48];
};

static double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* A file has two blocks, so every other read opens one and the next closes it. */
static bool read_block(int set_fd, struct stream *stream, const char *path)
{
    static char block[BLOCK_BYTES];
    if (stream->fd < 0) {
        stream->fd = openat(set_fd, path, O_RDONLY);
        return stream->fd >= 0 && pread(stream->fd, block, BLOCK_BYTES, 0) == BLOCK_BYTES;
    }
    const bool whole = pread(stream->fd, block, BLOCK_BYTES, BLOCK_BYTES) == BLOCK_BYTES;
    close(stream->fd);
    stream->fd = -1;
    return whole;
}

static bool perform(int set_fd, struct stream *stream, uint32_t draw)
{
    const char *path = stream->paths[draw / 100 % FILES];
    struct stat status;
    if (draw % 100 < READ_PERCENT)
        return read_block(set_fd, stream, path);
    if (draw % 100 < READ_PERCENT + ACCESS_PERCENT)
        return faccessat(set_fd, path, R_OK, 0) == 0;
    return fstatat(set_fd, path, &status, 0) == 0;
}

/* Serves the streams from `first` on, in turn, and ends the process. */
static void run_loop(const char *set, uint32_t first, uint32_t count)
{
    const int set_fd = open(set, O_PATH);
    struct stream *streams = calloc(count, sizeof *streams);
    if (set_fd < 0 || !streams)
        _exit(1);
    for (uint32_t i = 0; i < count; i++) {
        streams[i].fd = -1;
        for (int file = 0; file < FILES; file++)
            snprintf(streams[i].paths[file], sizeof streams[i].paths[file],
                     "job-%u/SF-%u/dir-0/file-%d.dat", (first + i) / STREAMS_PER_JOB,
                     (first + i) % STREAMS_PER_JOB, file);
    }
    uint64_t random = first;
    for (uint32_t op = 0; op < OPS_PER_CPU; op++) {
        random = random * 6364136223846793005u + 1; /* Knuth's multiplier */
        now_s();
        if (!perform(set_fd, &streams[op % count], (uint32_t)(random >> 32)))
            _exit(1);
        now_s();
    }
    _exit(0);
}

int main(int argc, char **argv)
{
    cpu_set_t allowed;
    sched_getaffinity(0, sizeof allowed, &allowed);
    const uint32_t cpus = (uint32_t)CPU_COUNT(&allowed);
    const uint32_t jobs = argc == 3 ? (uint32_t)strtoul(argv[2], NULL, 10) : 0;
    const uint32_t streams_each = jobs * STREAMS_PER_JOB / cpus;
    if (!streams_each) {
        fputs("usage: floor SET-FOLDER JOBS\n", stderr);
        return 2;
    }
    const double began_s = now_s();
    for (uint32_t cpu = 0; cpu < cpus; cpu++)
        if (fork() == 0)
            run_loop(argv[1], cpu * streams_each, streams_each);
    for (uint32_t cpu = 0; cpu < cpus; cpu++) {
        int status = 0;
        if (wait(&status) < 0 || status != 0) {
            fprintf(stderr, "floor: a loop failed on %s\n", argv[1]);
            return 1;
        }
    }
    struct rusage used;
    getrusage(RUSAGE_CHILDREN, &used);
    const double cpu_us = 1e6 * (double)(used.ru_utime.tv_sec + used.ru_stime.tv_sec) +
                          (double)(used.ru_utime.tv_usec + used.ru_stime.tv_usec);
    const double ops = (double)cpus * OPS_PER_CPU;
    printf("{\"ops_per_s\": %.0f, \"cpu_us\": %.4f}\n", ops / (now_s() - began_s), cpu_us / ops);
    return 0;
}
