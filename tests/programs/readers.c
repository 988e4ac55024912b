/* readers WAY: prints bytes 1024 to 1535 of the file a, in the way that is named. */
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    START = 1024,
    SIZE = 512
};

static char bytes[SIZE];

static long read_by_request(int file)
{
    aio_context_t context = 0;
    struct io_event event = {0};
    struct iocb block = {.aio_lio_opcode = IOCB_CMD_PREAD,
                         .aio_fildes = (unsigned)file,
                         .aio_buf = (unsigned long)bytes,
                         .aio_nbytes = SIZE,
                         .aio_offset = START};
    syscall(SYS_io_setup, 1, &context);
    syscall(SYS_io_submit, context, 1, (struct iocb *[]){&block});
    syscall(SYS_io_getevents, context, 1, 1, &event, NULL);
    return event.res;
}

static long read_through_pipe(int file, const char *way)
{
    int ends[2];
    off_t start = START;
    if (pipe(ends) != 0)
        return -1;
    if (strcmp(way, "splice") == 0)
        splice(file, &start, ends[1], NULL, SIZE, 0);
    else
        sendfile(ends[1], file, &start, SIZE);
    return read(ends[0], bytes, SIZE);
}

static long fetch(int file, const char *way)
{
    const struct iovec halves[] = {{bytes, SIZE / 2}, {bytes + SIZE / 2, SIZE / 2}};
    if (strcmp(way, "socket") == 0)
        close(socket(AF_INET, SOCK_STREAM, 0));
    if (strcmp(way, "readv") == 0)
        return lseek(file, START, SEEK_SET) == START ? readv(file, halves, 2) : -1;
    if (strcmp(way, "preadv") == 0)
        return preadv(file, halves, 2, START);
    if (strcmp(way, "aio") == 0)
        return read_by_request(file);
    if (strcmp(way, "splice") == 0 || strcmp(way, "sendfile") == 0)
        return read_through_pipe(file, way);
    if (strcmp(way, "mmap") != 0)
        return pread(file, bytes, SIZE, START);
    const char *map = mmap(NULL, START + SIZE, PROT_READ, MAP_PRIVATE, file, 0);
    memcpy(bytes, map + START, SIZE);
    return SIZE;
}

int main(int count, char **words)
{
    return count != 2 || fetch(open("a", O_RDONLY), words[1]) != SIZE ||
           fwrite(bytes, SIZE, 1, stdout) != 1;
}
