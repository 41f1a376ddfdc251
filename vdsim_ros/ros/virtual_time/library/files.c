/* Waits for descriptors. Each becomes a `ppoll`, which only ever looks. */
#include "clock.h"
#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <termios.h>

static const struct timespec at_once;
static int64_t after_ms(int ms) { return ms < 0 ? NEVER : now() + ms * 1000000LL; }

/* Bytes reach a terminal through a worker of the kernel, for which only a `poll` of it waits. */
static int watch(struct pollfd *files, nfds_t count, int operation) {
    int how = 0, error = errno;
    for (struct pollfd *f = files; f < files + count; f++) {
        struct epoll_event event = {(uint16_t)f->events | EPOLLONESHOT, {.u32 = me - page->threads}};
        if (f->fd >= 0 && (epoll_ctl(ready_files(), operation, f->fd, &event) ||
                           (operation == EPOLL_CTL_ADD && isatty(f->fd))))
            how = POLLS;
    }
    errno = error;
    return how;
}

static int await_files(struct pollfd *files, nfds_t count, int64_t deadline, const sigset_t *mask, int how) {
    enter();
    if (!count) note_sleep(deadline);
    for (bool first = true;; first = false) {
        int found = REAL(ppoll)(files, count, &at_once, mask), end;
        if (found) return found;
        if (deadline <= page->now) return wait_for(0, deadline, 0, first), 0;
        end = wait_for(0, deadline, how | CANCELS | watch(files, count, EPOLL_CTL_ADD), first);
        watch(files, count, EPOLL_CTL_DEL);
        if (end == EINTR) return fail(EINTR);
    }
}

int poll(struct pollfd *files, nfds_t count, int ms) { return await_files(files, count, after_ms(ms), NULL, INTERRUPTIBLE); }
int ppoll(struct pollfd *files, nfds_t count, const struct timespec *t, const sigset_t *mask) {
    return await_files(files, count, after(t), mask, INTERRUPTIBLE);
}

int pselect(int count, fd_set *in, fd_set *out, fd_set *odd, const struct timespec *t, const sigset_t *mask) {
    struct pollfd files[FD_SETSIZE];
    nfds_t used = 0;
    for (int i = 0; i < count && used < FD_SETSIZE; i++) {
        short events = (in && FD_ISSET(i, in)) * POLLIN | (out && FD_ISSET(i, out)) * POLLOUT |
                       (odd && FD_ISSET(i, odd)) * POLLPRI;
        if (events) files[used++] = (struct pollfd){i, events, 0};
    }
    return ppoll(files, used, t, mask) < 0 ? -1 : REAL(pselect)(count, in, out, odd, &at_once, NULL);
}
int select(int count, fd_set *in, fd_set *out, fd_set *odd, struct timeval *t) {
    struct timespec limit = {t ? t->tv_sec : 0, t ? t->tv_usec * 1000 : 0};
    int64_t deadline = after(&limit);
    int found = pselect(count, in, out, odd, t ? &limit : NULL, NULL);
    if (t) *t = (struct timeval){(deadline - page->now) / SECOND, (deadline - page->now) % SECOND / 1000};
    return found;
}

int epoll_pwait(int set, struct epoll_event *events, int count, int ms, const sigset_t *mask) {
    int found = await_files(&(struct pollfd){set, POLLIN, 0}, 1, after_ms(ms), mask, INTERRUPTIBLE);
    return found <= 0 ? found : REAL(epoll_wait)(set, events, count, 0);
}
int epoll_wait(int set, struct epoll_event *events, int count, int ms) { return epoll_pwait(set, events, count, ms, NULL); }

/* Waits as long as the call that follows would. Returns 0 if it may be made, and else -1. */
static int await_input(int file, int flags) {
    struct pollfd input = {file, POLLIN, 0};
    struct timeval limit = {0, 0};
    int error = errno;
    enter();
    if (file < 0 || REAL(poll)(&input, 1, 0) > 0) return 0;
    if (flags & MSG_DONTWAIT || fcntl(file, F_GETFL) & O_NONBLOCK) return count_spin(), 0;
    getsockopt(file, SOL_SOCKET, SO_RCVTIMEO, &limit, &(socklen_t){sizeof limit});
    errno = error;
    int64_t wait = limit.tv_sec * SECOND + limit.tv_usec * 1000;
    int found = await_files(&input, 1, wait ? now() + wait : NEVER, NULL, wait ? INTERRUPTIBLE : RESTARTS);
    return found > 0 ? 0 : found ? -1 : fail(EAGAIN);
}

/* It reads on until `poll` finds nothing, so as to have what the kernel's worker still holds. */
static ssize_t read_terminal(int file, char *buffer, size_t size, const struct termios *mode) {
    struct pollfd input = {file, POLLIN, 0};
    if (!(mode->c_lflag & ICANON || mode->c_cc[VMIN] || fcntl(file, F_GETFL) & O_NONBLOCK)) {
        int found = poll(&input, 1, 100 * mode->c_cc[VTIME]);
        if (found <= 0) return found;
    } else if (await_input(file, 0)) return -1;
    ssize_t got = REAL(read)(file, buffer, size), more;
    while (got > 0 && (size_t)got < size && !(mode->c_lflag & ICANON) && REAL(poll)(&input, 1, 0) > 0 &&
           (more = REAL(read)(file, buffer + got, size - got)) > 0)
        got += more;
    return got;
}

ssize_t read(int file, void *buffer, size_t size) {
    struct stat kind;
    struct termios mode;
    if (!size || fstat(file, &kind) || S_ISREG(kind.st_mode)) return REAL(read)(file, buffer, size);
    if (S_ISCHR(kind.st_mode)) {
        bool is_random = kind.st_rdev == makedev(1, 8) || kind.st_rdev == makedev(1, 9);
        if (is_random && fill_randomly(buffer, size)) return size;
        if (!tcgetattr(file, &mode)) return read_terminal(file, buffer, size, &mode);
    }
    return await_input(file, 0) ?: REAL(read)(file, buffer, size);
}
ssize_t readv(int file, const struct iovec *parts, int count) { return await_input(file, 0) ?: REAL(readv)(file, parts, count); }
ssize_t recv(int file, void *buffer, size_t size, int flags) { return await_input(file, flags) ?: REAL(recv)(file, buffer, size, flags); }
ssize_t recvmsg(int file, struct msghdr *message, int flags) { return await_input(file, flags) ?: REAL(recvmsg)(file, message, flags); }
ssize_t recvfrom(int file, void *buffer, size_t size, int flags, __SOCKADDR_ARG from, socklen_t *length) {
    return await_input(file, flags) ?: REAL(recvfrom)(file, buffer, size, flags, from, length);
}
int accept(int file, __SOCKADDR_ARG from, socklen_t *length) { return accept4(file, from, length, 0); }
int accept4(int file, __SOCKADDR_ARG from, socklen_t *length, int flags) {
    return await_input(file, 0) ?: REAL(accept4)(file, from, length, flags);
}

/* What programs call in their place when they are built with _FORTIFY_SOURCE. */
int __poll_chk(struct pollfd *files, nfds_t count, int ms, size_t room) { return poll(files, count, ms); }
int __ppoll_chk(struct pollfd *files, nfds_t count, const struct timespec *t, const sigset_t *mask, size_t room) {
    return ppoll(files, count, t, mask);
}
ssize_t __read_chk(int file, void *buffer, size_t size, size_t room) { return size > room ? abort(), 0 : read(file, buffer, size); }
ssize_t __recv_chk(int file, void *buffer, size_t size, size_t room, int flags) {
    return size > room ? abort(), 0 : recv(file, buffer, size, flags);
}
