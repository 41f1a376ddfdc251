/* The library that puts a process on a run's virtual clock. It is preloaded, and replaces libc's waits.
 *
 * Of all the run's threads, only the one that has the turn runs. Where it would wait, it notes what
 * for in a page that the processes share, and hands the turn to the first thread that is ready. If
 * none is, it moves the clock to the earliest deadline. So neither the kernel's scheduler nor the
 * computer's load decides anything. The keeper, in keeper.py, steps in when that cannot go on.
 *
 *   turns.c      the turn, and the clock's advance
 *   time.c       clocks, sleeps and timers
 *   locks.c      mutexes, conditions, semaphores and futexes
 *   files.c      waits for descriptors
 *   processes.c  threads, processes and signals
 *   random.c     seeded randomness
 */
#define _GNU_SOURCE
#undef _FORTIFY_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define SECOND 1000000000LL
#define EPOCH (1800000000LL * SECOND) /* the wall clock, less the steady one */
#define NEVER INT64_MAX
#define LOCAL __thread __attribute__((tls_model("initial-exec")))

/* libc's own function. All are looked up at once, as a later `dlsym` could wait for a `dlopen`. */
struct real { const char *name; void *function; };
#define REAL(name) ({                                                                 \
    static struct real real_ __attribute__((section("reals"), used)) = {#name, NULL}; \
    if (!real_.function) find_reals();                                                \
    (__typeof__(&name))real_.function; })

/* page.py has the same constants and structures. */
enum { THREADS = 4096, PROCESSES = 1024, HINTS = 4093 };
enum { FREE, RUNNING, READY, WAITING, AWAY }; /* AWAY: in a wait that we do not replace */
enum { IDLE = -1, UNSETTLED = -2 };           /* the turn, while the keeper has it */

struct thread {
    volatile int32_t state;
    int32_t tid, process, polls, notified;
    int64_t order, deadline, key, since, gave_way, handle;
};

/* `status` is as `wait` gives it, or -1. `burst` is the CPU time used at the virtual time `burst_at`.
 * All times are in nanoseconds. */
struct process {
    int32_t pid, rank, number, threads, status;
    int64_t born, loading_until, cpu, burst, burst_at, longest_burst;
    char command[200];
};

struct page {
    volatile int64_t now, limit, turns;
    int64_t created, measured_from, controllers_from;
    double pace;
    volatile int32_t turn, lock, stirred, signalled;
    int32_t keeper, core, used, births[PROCESSES];
    char address[64];
    struct thread threads[THREADS];
    struct process processes[PROCESSES];
    uint8_t awaited[HINTS]; /* whether any thread may be waiting for a key with this remainder */
};

/* How a thread waits: whether any handled signal ends it, or only one without SA_RESTART; whether it
 * can be cancelled; and whether it must look for itself, as nothing tells it when to go on. */
enum { INTERRUPTIBLE = 1, RESTARTS = 2, CANCELS = 4, POLLS = 8 };

#pragma GCC visibility push(hidden)
extern struct page *page;
extern LOCAL struct thread *me;
extern LOCAL int locks_held;
extern bool is_controller;

void find_reals(void);
void enter(void);
void adopt(struct thread *thread);
void leave(void *thread);
struct thread *new_thread(int process);
struct thread *main_thread_of(pid_t pid);
int wait_for(int64_t key, int64_t deadline, int how, bool first);
bool notify(int64_t key, int most);
void retry_all(void);
void before_signal(void);
void count_spin(void);
void give_way(void);
void note_sleep(int64_t deadline);
void note_exit(pid_t pid, int status);
int ready_files(void);
void seed_randomness(void);
bool fill_randomly(void *buffer, size_t size);
void give_up(const char *why) __attribute__((noreturn));
#pragma GCC visibility pop

/* Waits until `done`, which is tried again whenever `key` is notified. Is 0, ETIMEDOUT or EINTR. */
#define AWAIT(done, key, deadline, how) ({                                               \
    int64_t until_ = (deadline);                                                         \
    int end_ = 0;                                                                        \
    enter();                                                                             \
    for (bool first_ = true; !(done) && !(end_ = wait_for(key, until_, how, first_));)   \
        first_ = false;                                                                  \
    end_; })

static inline int64_t now(void) { return enter(), page->now; }
static inline int fail(int error) { return error ? errno = error, -1 : 0; }
static inline struct timespec as_timespec(int64_t t) { return (struct timespec){t / SECOND, t % SECOND}; }
static inline int64_t span(const struct timespec *t) {
    return t->tv_sec > 4000000000LL ? NEVER / 2 : t->tv_sec < 0 ? 0 : t->tv_sec * SECOND + t->tv_nsec;
}
static inline int64_t after(const struct timespec *t) { return t ? now() + span(t) : NEVER; }
/* A time of either clock. They are so far apart that its size tells which. */
static inline int64_t moment(const struct timespec *t) {
    return !t ? NEVER : span(t) > EPOCH / 2 ? span(t) - EPOCH : span(t);
}

/* Memory that is shared has another address in each process, but the same place in its page. */
static inline int64_t shared_key(const volatile void *at) { return 1 + ((uintptr_t)at & 4095); }
static inline int64_t private_key(const volatile void *at) {
    return enter(), (int64_t)(me->process + 1) << 48 ^ (int64_t)(uintptr_t)at;
}
