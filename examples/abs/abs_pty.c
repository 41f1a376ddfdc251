/* The ABS as a program on this computer: abs_pty PORT. It ends when the port closes. */
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "board.h"

static int port;

static void write_frame(const uint8_t *bytes, size_t count, void *unused) {
    (void)unused;
    if (write(port, bytes, count) < 0) perror("write");
}

static uint32_t micros(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint32_t)now.tv_sec * 1000000u + (uint32_t)(now.tv_nsec / 1000);
}

int main(int argc, char **argv) {
    if (argc != 2) return fputs("usage: abs_pty PORT\n", stderr), 2;
    if ((port = open(argv[1], O_RDWR | O_NOCTTY)) < 0) return perror(argv[1]), 1;
    begin_link(micros());
    for (struct pollfd host = {.fd = port, .events = POLLIN};; vdsim_poll(&vdsim, micros())) {
        uint8_t bytes[256];
        if (poll(&host, 1, 5) <= 0) continue;
        const ssize_t count = read(port, bytes, sizeof bytes);
        if (count <= 0) return 0;
        for (ssize_t i = 0; i < count; i++) vdsim_receive(&vdsim, bytes[i], micros());
    }
}
