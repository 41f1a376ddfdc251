/* Waits for an hour in each of libc's ways, and prints how many nanoseconds each took. */
#define _GNU_SOURCE
#include <linux/futex.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define TIME(name, ...) do { long long began = now(); __VA_ARGS__; printf("%s %lld\n", name, now() - began); } while (0)

static const struct timespec hour = {3600, 0};
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static long long now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec * 1000000000LL + t.tv_nsec;
}
static struct timespec *in_an_hour(clockid_t clock) {
    static struct timespec t;
    clock_gettime(clock, &t);
    t.tv_sec += 3600;
    return &t;
}
static void ignore(int number) { (void)number; }
static void *hold_mutex(void *unused) {
    pthread_mutex_lock(&mutex), sleep(3600), pthread_mutex_unlock(&mutex);
    return unused;
}

int main(void) {
    pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
    struct itimerspec once = {.it_value = hour}, twice = {{1800, 0}, {1800, 0}};
    int word = 0, set = epoll_create1(0), timer = timerfd_create(CLOCK_MONOTONIC, 0), ends[2];
    int line = socket(AF_INET, SOCK_DGRAM, 0);
    char text[8];
    sem_t semaphore;
    sigset_t none;
    pthread_t thread;
    timer_t posix;
    sem_init(&semaphore, 0, 0), sigemptyset(&none), signal(SIGALRM, ignore), pipe(ends);
    timer_create(CLOCK_MONOTONIC, NULL, &posix);
    setsockopt(line, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){3600, 0}, sizeof(struct timeval));

    TIME("sleep", sleep(3600));
    TIME("usleep", usleep(3600000000u));
    TIME("nanosleep", nanosleep(&hour, NULL));
    TIME("clock_nanosleep", clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, in_an_hour(CLOCK_REALTIME), NULL));
    TIME("poll", poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, 3600000));
    TIME("ppoll", ppoll(NULL, 0, &hour, &none));
    TIME("select", select(0, NULL, NULL, NULL, &(struct timeval){3600, 0}));
    TIME("pselect", pselect(0, NULL, NULL, NULL, &hour, &none));
    TIME("epoll_wait", epoll_wait(set, &(struct epoll_event){0}, 1, 3600000));
    TIME("recv", recv(line, text, 1, 0));
    TIME("sem_timedwait", sem_timedwait(&semaphore, in_an_hour(CLOCK_REALTIME)));
    TIME("sigtimedwait", sigtimedwait(&none, NULL, &hour));
    TIME("futex", syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, &hour));
    pthread_mutex_lock(&mutex);
    TIME("cond_timedwait", pthread_cond_timedwait(&condition, &mutex, in_an_hour(CLOCK_REALTIME)));
    TIME("cond_clockwait", pthread_cond_clockwait(&condition, &mutex, CLOCK_MONOTONIC, in_an_hour(CLOCK_MONOTONIC)));
    pthread_mutex_unlock(&mutex);
    TIME("join", pthread_create(&thread, NULL, hold_mutex, NULL), pthread_join(thread, NULL));
    TIME("mutex_lock", pthread_create(&thread, NULL, hold_mutex, NULL), sleep(1), pthread_mutex_lock(&mutex));
    TIME("timerfd", timerfd_settime(timer, 0, &twice, NULL), read(timer, text, 8), read(timer, text, 8), close(timer));
    TIME("alarm", alarm(3600), pause());
    TIME("timer_settime", timer_settime(posix, 0, &once, NULL), sleep(7200));
    TIME("waitpid", if (!fork()) sleep(3600), _exit(0); wait(NULL));
    TIME("read", if (!fork()) sleep(3600), write(ends[1], "x", 1), _exit(0); read(ends[0], text, 1));
    TIME("system", system("sleep 3600"));
    TIME("popen", fgets(text, sizeof text, popen("sleep 3600; echo", "r")));
    return 0;
}
