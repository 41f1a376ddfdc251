/* Clocks, sleeps, and the timers that tell by a descriptor or a signal. */
#include "clock.h"
#include <sched.h>
#include <sys/time.h>
#include <sys/timerfd.h>

static bool counts_cpu(clockid_t id) {
    return id < 0 || id == CLOCK_PROCESS_CPUTIME_ID || id == CLOCK_THREAD_CPUTIME_ID;
}
/* Fast DDS names its shared memory by the wall clock, and sleeps for a microsecond to get a new name.
 * How often it does so depends on what else is on the computer. So a sleep this short takes no time,
 * and only makes the thread's next reading of the wall clock differ from all its others. */
enum { TINY_SLEEP_NS = 1000 };
static LOCAL int tiny_sleeps, skew;

/* Before the first tick the main thread of our own nodes may compile, which reads the clock very often. */
static int64_t read_clock(void) {
    enter();
    if (is_controller || page->measured_from || me->tid != page->processes[me->process].pid) count_spin();
    return page->now;
}

int clock_gettime(clockid_t id, struct timespec *out) {
    if (counts_cpu(id)) return REAL(clock_gettime)(id, out);
    bool wall = id == CLOCK_REALTIME || id == CLOCK_REALTIME_COARSE || id == CLOCK_TAI;
    *out = as_timespec(read_clock() + wall * (EPOCH + skew));
    if (wall) skew = 0;
    return 0;
}
int gettimeofday(struct timeval *restrict out, void *restrict zone) {
    int64_t t = read_clock() + EPOCH;
    if (zone) memset(zone, 0, sizeof(struct timezone));
    *out = (struct timeval){t / SECOND, t % SECOND / 1000};
    return 0;
}
int timespec_get(struct timespec *out, int base) { return clock_gettime(CLOCK_REALTIME, out), base; }
time_t time(time_t *out) {
    time_t t = (read_clock() + EPOCH) / SECOND;
    return out ? *out = t : t;
}

/* A long sleep stands for loading if it is the main thread's first, or there is no other thread yet. */
void note_sleep(int64_t deadline) {
    struct process *p = &page->processes[me->process];
    if (me->tid == p->pid && deadline >= page->now + SECOND / 2 && (!p->loading_until || p->threads == 1))
        p->loading_until = deadline;
}

int clock_nanosleep(clockid_t id, int flags, const struct timespec *t, struct timespec *left) {
    if (counts_cpu(id)) return REAL(clock_nanosleep)(id, flags, t, left);
    if (t->tv_sec < 0 || t->tv_nsec < 0 || t->tv_nsec >= SECOND) return EINVAL;
    if (!(flags & TIMER_ABSTIME) && span(t) <= TINY_SLEEP_NS) return skew = ++tiny_sleeps % TINY_SLEEP_NS, enter(), count_spin(), 0;
    int64_t deadline = flags & TIMER_ABSTIME ? (enter(), moment(t)) : after(t);
    note_sleep(deadline);
    if (AWAIT(false, 0, deadline, INTERRUPTIBLE | CANCELS) == ETIMEDOUT || deadline <= page->now) return 0;
    if (left && !(flags & TIMER_ABSTIME)) *left = as_timespec(deadline - page->now);
    return EINTR;
}
int nanosleep(const struct timespec *t, struct timespec *left) {
    return fail(clock_nanosleep(CLOCK_MONOTONIC, 0, t, left));
}
int usleep(useconds_t micros) { return nanosleep(&(struct timespec){micros / 1000000, micros % 1000000 * 1000}, NULL); }
unsigned sleep(unsigned seconds) {
    struct timespec left = {0, 0};
    nanosleep(&(struct timespec){seconds, 0}, &left);
    return left.tv_sec;
}
/* Whoever yields in a loop waits for another thread, or for time to pass. */
int sched_yield(void) { return AWAIT(false, 0, now() + 10000, 0), 0; }

/* The kernel's timers stay disarmed. A thread of ours makes each go off at its virtual time. */
enum { TIMERS = 64 };
enum kind { DESCRIPTOR, POSIX, ALARM };
static struct timer { enum kind kind; intptr_t id; int64_t due, period; } timers[TIMERS];
static pid_t timers_of;

static bool go_off(struct timer *timer) {
    const struct itimerspec at_once = {.it_value = {0, 1}};
    struct itimerspec left;
    if (timer->kind == ALARM) return !kill(getpid(), SIGALRM);
    if (timer->kind == DESCRIPTOR)
        return !REAL(timerfd_settime)(timer->id, 0, &at_once, NULL) &&
               REAL(poll)(&(struct pollfd){timer->id, POLLIN, 0}, 1, 1000);
    before_signal();
    if (REAL(timer_settime)((timer_t)timer->id, 0, &at_once, NULL)) return false;
    while (!REAL(timer_gettime)((timer_t)timer->id, &left) && span(&left.it_value)) {}
    return true;
}

static void *run_timers(void *unused) {
    for (;;) {
        int64_t next = NEVER;
        for (struct timer *t = timers; t < timers + TIMERS; t++) {
            if (t->due && t->due <= page->now) t->due = go_off(t) && t->period ? page->now + t->period : 0;
            if (t->due && t->due < next) next = t->due;
        }
        wait_for(private_key(timers), next, 0, true);
    }
    return unused;
}

/* With no `wanted`, it only tells of the timer. */
static int set_timer(enum kind kind, intptr_t id, bool absolute, const struct itimerspec *wanted, struct itimerspec *old) {
    enter();
    if (timers_of != getpid() && wanted) {
        sigset_t all, before;
        memset(timers, 0, sizeof timers);
        timers_of = getpid();
        sigfillset(&all), pthread_sigmask(SIG_SETMASK, &all, &before);
        pthread_create(&(pthread_t){0}, NULL, run_timers, NULL);
        pthread_sigmask(SIG_SETMASK, &before, NULL);
    }
    struct timer *own = NULL;
    for (struct timer *t = timers; t < timers + TIMERS; t++)
        if (t->due ? t->kind == kind && t->id == id : !own) own = t;
    if (!own) give_up("a process has too many timers");
    if (old) *old = own->due ? (struct itimerspec){as_timespec(own->period), as_timespec(own->due - page->now)}
                             : (struct itimerspec){0};
    if (!wanted) return 0;
    int64_t due = absolute ? moment(&wanted->it_value) : after(&wanted->it_value);
    *own = (struct timer){kind, id, span(&wanted->it_value) ? due : 0, span(&wanted->it_interval)};
    notify(private_key(timers), 0);
    return 0;
}

int timerfd_settime(int file, int flags, const struct itimerspec *wanted, struct itimerspec *old) {
    if (REAL(timerfd_settime)(file, 0, &(struct itimerspec){0}, NULL)) return -1;
    return set_timer(DESCRIPTOR, file, flags & TFD_TIMER_ABSTIME, wanted, old);
}
int timerfd_gettime(int file, struct itimerspec *out) { return set_timer(DESCRIPTOR, file, false, NULL, out); }
int timer_settime(timer_t id, int flags, const struct itimerspec *wanted, struct itimerspec *old) {
    return set_timer(POSIX, (intptr_t)id, flags & TIMER_ABSTIME, wanted, old);
}
int timer_gettime(timer_t id, struct itimerspec *out) { return set_timer(POSIX, (intptr_t)id, false, NULL, out); }
int setitimer(__itimer_which_t which, const struct itimerval *given, struct itimerval *old) {
    struct itimerspec wanted, before;
    if (which != ITIMER_REAL || !given) return REAL(setitimer)(which, given, old);
    TIMEVAL_TO_TIMESPEC(&given->it_value, &wanted.it_value);
    TIMEVAL_TO_TIMESPEC(&given->it_interval, &wanted.it_interval);
    set_timer(ALARM, 0, false, &wanted, &before);
    if (old) TIMESPEC_TO_TIMEVAL(&old->it_value, &before.it_value);
    if (old) TIMESPEC_TO_TIMEVAL(&old->it_interval, &before.it_interval);
    return 0;
}
unsigned alarm(unsigned seconds) {
    struct itimerspec before;
    set_timer(ALARM, 0, false, &(struct itimerspec){.it_value = {seconds, 0}}, &before);
    return before.it_value.tv_sec + (before.it_value.tv_nsec > 0);
}
