// Runs libmicrohttpd with a thread for each connection, so that a request can simply wait in a CAP call.
#include "server.h"

#include "site.h"

#include <errno.h>
#include <malloc.h>
#include <netdb.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_CONNECTIONS = 512,
    IDLE_SECONDS = 20,
    STOPPING_SECONDS = 3,
};

static sem_t stop_requested;

int server_listen(const char *address, int port, struct problem *problem)
{
    char service[16];
    snprintf(service, sizeof service, "%d", port);
    struct addrinfo *found, hints = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    int error = getaddrinfo(address, service, &hints, &found);
    if (error) {
        problem_set(problem, "cannot listen on \"%s\": %s", address, gai_strerror(error));
        return -1;
    }
    int listener = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (listener < 0 || setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(listener, found->ai_addr, found->ai_addrlen) != 0 || listen(listener, SOMAXCONN) != 0) {
        problem_set(problem, "cannot listen on %s, port %d: %s%s", address, port, strerror(errno),
                    errno == EADDRINUSE ? " (see --port)" : "");
        if (listener >= 0)
            close(listener);
        listener = -1;
    }
    freeaddrinfo(found);
    return listener;
}

static void announce(int listener, const struct layer *scan)
{
    struct sockaddr_storage address = {0};
    socklen_t length = sizeof address;
    char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
    getsockname(listener, (struct sockaddr *)&address, &length);
    getnameinfo((struct sockaddr *)&address, length, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    bool is_ipv6 = address.ss_family == AF_INET6;
    char *name = layer_name(scan);
    printf("Serving %s at http://%s%s%s:%s/\n", name ? name : "a scan", is_ipv6 ? "[" : "", host, is_ipv6 ? "]" : "",
           port);
    fflush(stdout);
    free(name);
}

static enum MHD_Result send_reply(struct MHD_Connection *connection, struct reply reply)
{
    if (!reply.response)
        return MHD_NO;
    MHD_add_response_header(reply.response, MHD_HTTP_HEADER_CONTENT_TYPE, reply.type);
    MHD_add_response_header(reply.response, MHD_HTTP_HEADER_CACHE_CONTROL, "no-store");
    MHD_add_response_header(reply.response, "X-Content-Type-Options", "nosniff");
    MHD_add_response_header(reply.response, "Content-Security-Policy", "default-src 'self'");
    if (reply.status == MHD_HTTP_METHOD_NOT_ALLOWED)
        MHD_add_response_header(reply.response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
    enum MHD_Result result = MHD_queue_response(connection, reply.status, reply.response);
    MHD_destroy_response(reply.response);
    return result;
}

// The first call comes with the headers alone, and answering it would close the connection. That suits a request
// with a body, which no path takes.
static enum MHD_Result handle(void *site, struct MHD_Connection *connection, const char *path, const char *method,
                              const char *version, const char *upload, size_t *upload_size, void **begun)
{
    (void)version, (void)upload;
    if (*upload_size || (!*begun && strcmp(method, MHD_HTTP_METHOD_GET) == 0)) {
        *begun = site;
        *upload_size = 0;
        return MHD_YES;
    }
    return send_reply(connection, site_answer(site, connection, method, path));
}

static void request_stop(int signal)
{
    (void)signal;
    sem_post(&stop_requested);
}

// A call that waits for a frozen disk must not keep the server from ending. It has written nothing that could be lost.
static void stop_now(int signal)
{
    (void)signal;
    _exit(0);
}

static void on_signal(int signal, void (*handler)(int))
{
    sigaction(signal, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART}, NULL);
}

// glibc would keep freed pictures in an arena for each thread. With one arena, all threads reuse them.
void server_limit_idle_memory(void)
{
#ifdef M_MMAP_THRESHOLD
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_MMAP_THRESHOLD, 4 << 20);
    mallopt(M_TRIM_THRESHOLD, 8 << 20);
#endif
}

bool server_run(int listener, const struct scene *scene, struct problem *problem)
{
    struct site site = {.scene = scene};
    site_init(&site);
    sem_init(&stop_requested, 0, 0);
    on_signal(SIGTERM, request_stop);
    on_signal(SIGINT, request_stop);
    on_signal(SIGPIPE, SIG_IGN);

    struct MHD_Daemon *daemon = MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, handle, &site,
        MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_CONNECTION_LIMIT, (unsigned)MOST_CONNECTIONS,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS, MHD_OPTION_END);
    if (!daemon)
        return problem_set(problem, "cannot start the HTTP server");
    announce(listener, scene->layers);
    while (sem_wait(&stop_requested) != 0)
        continue;

    on_signal(SIGALRM, stop_now);
    alarm(STOPPING_SECONDS);
    budget_close(&site.budget);
    MHD_stop_daemon(daemon);
    return true;
}
