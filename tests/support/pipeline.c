/* An application whose I/O is known, to record.
 *   pipeline DIR make         makes its files
 *   pipeline DIR SECONDS      looks at every image, and then each second:
 *     two threads read 50 images each, whole, of 32 to 96 KiB
 *     a child process makes 100 random reads of 8 KiB, through a descriptor that it inherits
 *     the main thread makes 5 saves of 1 MiB, in writes of 64 KiB, with a sync and a rename
 *   pipeline DIR unseen       reads the table through io_submit, and maps it */
#include <linux/aio_abi.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "config/base/files.h"
#include "config/base/units.h"
#include "engine/io/clock.h"
#include "workloads/random.h"

#define IMAGES 65
#define TABLE_BYTES (8 * MIB)

static uint64_t start_ns, end_ns;
static char zeros[TABLE_BYTES];

static int64_t must(int64_t result)
{
    if (result < 0) {
        perror("pipeline");
        exit(1);
    }
    return result;
}

static struct label image_path(uint64_t number)
{
    return label_of("images/secret, \"cat\" <%" PRIu64 ">.jpg", number % IMAGES);
}

static void make_file(const char *path, size_t bytes, size_t piece_bytes)
{
    AUTO_CLOSE const int fd = (int)must(open(path, O_WRONLY | O_CREAT | O_TRUNC, 0666));
    for (size_t done = 0; done < bytes; done += piece_bytes)
        must(write(fd, zeros, piece_bytes));
    must(fsync(fd));
}

static bool await_turn(uint64_t turn, uint64_t per_s)
{
    const uint64_t due_ns = start_ns + turn * NS_PER_S / per_s;
    clock_sleep_until(MIN(due_ns, end_ns));
    return due_ns < end_ns;
}

static void *read_images(void *unused)
{
    char image[128 * 1024];
    for (uint64_t turn = 0; await_turn(turn, 50); turn++) {
        AUTO_CLOSE const int fd = (int)must(open(image_path(turn * 23).text, O_RDONLY));
        while (must(read(fd, image, sizeof image)) > 0)
            ;
    }
    return unused;
}

static void read_table(int fd)
{
    char row[8192];
    for (uint64_t turn = 0, random = 1; await_turn(turn, 100); turn++) {
        must(lseek(fd, (off_t)(sizeof row * random_below(&random, TABLE_BYTES / sizeof row)),
                   SEEK_SET));
        must(read(fd, row, sizeof row));
    }
}

static void run(uint64_t seconds)
{
    struct stat status;
    for (uint64_t i = 0; i < UINT64_C(10) * IMAGES; i++)
        must(stat(image_path(i).text, &status));
    const int table_fd = (int)must(open("table", O_RDONLY));
    must(fstat(table_fd, &status));
    start_ns = clock_now_ns();
    end_ns = start_ns + seconds * NS_PER_S;
    if (must(fork()) == 0) {
        read_table(table_fd);
        _exit(0);
    }
    pthread_t threads[2];
    EACH_IN_ARRAY(thread, threads)
        must(-pthread_create(thread, NULL, read_images, NULL));
    for (uint64_t turn = 0; await_turn(turn, 5); turn++) {
        make_file("saves/next", MIB, 64 * KIB);
        must(rename("saves/next", "saves/model"));
    }
    EACH_IN_ARRAY(thread, threads)
        pthread_join(*thread, NULL);
    wait(NULL);
}

static void read_unseen(void)
{
    const int fd = (int)must(open("table", O_RDONLY));
    aio_context_t context = 0;
    must(syscall(SYS_io_setup, 2, &context));
    for (int64_t turn = 0; turn < 50; turn++) {
        struct iocb reads[2];
        struct io_event events[2];
        for (int64_t i = 0; i < 2; i++)
            reads[i] = (struct iocb){.aio_fildes = (uint32_t)fd,
                                     .aio_buf = (uintptr_t)zeros,
                                     .aio_nbytes = 16384,
                                     .aio_offset = (2 * turn + i) * 16384};
        must(syscall(SYS_io_submit, context, 2, (struct iocb *[]){&reads[0], &reads[1]}));
        must(syscall(SYS_io_getevents, context, 2, 2, events, NULL));
        clock_sleep_until(clock_now_ns() + NS_PER_MS);
    }
    must(-(mmap(NULL, 64 * KIB, PROT_READ, MAP_SHARED, fd, 0) == MAP_FAILED));
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    must(chdir(argv[1]));
    if (text_equal(argv[2], "make")) {
        must(mkdir("images", 0777));
        must(mkdir("saves", 0777));
        for (uint64_t i = 0; i < IMAGES; i++)
            make_file(image_path(i).text, (32 + i) * KIB, (32 + i) * KIB);
        make_file("table", TABLE_BYTES, TABLE_BYTES);
    } else if (text_equal(argv[2], "unseen")) {
        read_unseen();
    } else {
        run(strtoull(argv[2], NULL, 10));
    }
    return 0;
}
