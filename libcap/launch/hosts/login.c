#include "launch/hosts/login.h"

#include "launch/hosts/keeper.h"
#include "map/layout.h"
#include "process/interrupt.h"
#include "process/origin.h"
#include "transport/buffer.h"
#include "transport/hosts.h"

#include <errno.h>
#include <fcntl.h>
#include <sodium.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

// The scripts are single lines, as csh demands. $1 is the directory and $2 the executable.
#define ENTER "cd \"$1\" 2>/dev/null; export " KEEPER_VARIABLE "=-1; "

static const char run_named[] = ENTER "exec \"$2\"";

// $3 to $5 are its SHA-256, its size and its kind of CPU. The cache keeps the eight builds that were used last.
static const char run_this_build[] = ENTER
    "hash=$3; fail() { echo \"$*\" >&2; exit 126; }; "
    "is_it() { [ -f \"$1\" ] && [ -x \"$1\" ] && [ \"$(sha256sum <\"$1\")\" = \"$hash  -\" ]; }; "
    "is_own() { mkdir -p -m 700 \"$1\" && [ ! -h \"$1\" ] && [ -O \"$1\" ] && chmod 700 \"$1\"; } 2>/dev/null; "
    "[ \"$(uname -m)\" = \"$5\" ] || fail \"its CPU is $(uname -m), but this build is for $5; "
    "build the program there, and name it in the map\"; "
    "is_it \"$2\" && exec \"$2\"; "
    "cache=${XDG_CACHE_HOME:-$HOME/.cache}/cap; "
    "is_own \"$cache\" || { cache=${TMPDIR:-/tmp}/cap-$(id -u); is_own \"$cache\"; } || "
    "fail \"it has no private folder for the executable\"; "
    "file=$cache/$hash/${2##*/}; "
    "mkdir -p \"$cache/$hash\" && touch \"$cache/$hash\" || exit; "
    "is_it \"$file\" || { "
    "ls -t \"$cache\" | grep -x '[0-9a-f]\\{64\\}' | tail -n +9 | while read -r old; do rm -rf \"$cache/$old\"; done; "
    "part=$(mktemp \"$file.XXXXXX\") || exit; trap 'rm -f \"$part\"' EXIT; trap exit HUP TERM; "
    "printf '\\001cap-send\\001'; head -c \"$4\" >\"$part\" && chmod 700 \"$part\" && is_it \"$part\" || "
    "fail \"the executable did not arrive whole in $cache\"; "
    // Hosts that share a home must not replace a file that another of them runs.
    "ln \"$part\" \"$file\" 2>/dev/null || is_it \"$file\" || mv -f \"$part\" \"$file\"; rm -f \"$part\"; }; "
    "exec \"$file\"";

// As scp has them: a user's settings for interactive logins must not get in the way.
static const char ssh_options[] = " -x -oRequestTTY=no -oRemoteCommand=none -oClearAllForwardings=yes"
                                  " -oPermitLocalCommand=no";

static struct {
    const char *bytes;
    size_t size;
    char hash[2 * crypto_hash_sha256_BYTES + 1];
} image;

const char *own_image(size_t *size)
{
    if (!image.bytes) {
        struct stat status;
        int file = open(origin_own_image(), O_RDONLY | O_CLOEXEC);
        if (file < 0 || fstat(file, &status) != 0)
            return NULL;
        void *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
        close(file);
        if (bytes == MAP_FAILED)
            return NULL;
        image.bytes = bytes;
        image.size = (size_t)status.st_size;
        unsigned char hash[crypto_hash_sha256_BYTES];
        crypto_hash_sha256(hash, bytes, image.size);
        sodium_bin2hex(image.hash, sizeof image.hash, hash, sizeof hash);
    }
    *size = image.size;
    return image.bytes;
}

const char *login_program(void)
{
    const char *command = getenv("CAP_REMOTE_SHELL");
    return layout.in_slurm_allocation ? "srun" : command && *command ? command : "ssh";
}

// NULL if one of the host's workers is to be this build.
static const char *named_keeper(int host)
{
    for (int process = host; process < layout.process_count; process++)
        if (host_of(process) == host && !layout.processes[process].executable)
            return NULL;
    return layout.processes[host].executable;
}

static const char *login_executable(int host)
{
    return named_keeper(host) ? named_keeper(host) : origin.executable;
}

static void append_text(struct buffer *command, const char *text)
{
    buffer_append(command, text, strlen(text));
}

static void append_quoted(struct buffer *command, const char *word)
{
    append_text(command, " '");
    for (; *word; word++) {
        // Outside the quotes, these three mean the same to sh, csh and fish.
        bool escaped = *word == '\'' || *word == '\\' || *word == '!';
        if (escaped)
            append_text(command, "'\\");
        buffer_append(command, word, 1);
        if (escaped)
            append_text(command, "'");
    }
    append_text(command, "'");
}

// The login shell may be of any kind, so it only hands over to sh.
static char *keeper_command(int host)
{
    struct buffer command = {0};
    append_text(&command, "exec sh -c");
    append_quoted(&command, named_keeper(host) ? run_named : run_this_build);
    append_quoted(&command, "sh");
    append_quoted(&command, origin.directory ? origin.directory : ".");
    append_quoted(&command, login_executable(host));
    if (!named_keeper(host)) {
        struct utsname system;
        uname(&system);
        char *rest = format_text(" %s %zu", image.hash, image.size);
        append_text(&command, rest);
        append_quoted(&command, system.machine);
        free(rest);
    }
    buffer_append(&command, "", 1);
    return command.bytes;
}

// A line for sh here, which has the host in $1 and the command for it in $2.
static char *login_script(int host)
{
    // Without --unbuffered, srun holds back what does not end a line. The login's own address would mislead a worker.
    if (layout.in_slurm_allocation)
        return format_text("unset SSH_CONNECTION SLURM_LABELIO SLURM_CPU_BIND SLURM_CPU_BIND_TYPE SLURM_CPU_BIND_LIST; "
                           " exec srun --quiet --unbuffered --overlap --mpi=none "
                           "--export=ALL --nodes=1 --ntasks=1 --ntasks-per-node=1 --cpus-per-task=%d "
                           "--nodelist=\"$1\" sh -c \"$2\"",
                           layout.processes[host].cpu_count);
    // CAP_REMOTE_SHELL is the user's own command line, with options and quotes. The map's words stay arguments.
    const char *shell = login_program();
    const char *name = strncmp(shell, "/usr/bin/", strlen("/usr/bin/")) == 0 ? shell + strlen("/usr/bin/") : shell;
    bool is_ssh = strcspn(name, " \t") == strlen("ssh") && strncmp(name, "ssh", strlen("ssh")) == 0;
    return format_text("exec %s%s \"$@\"", shell, is_ssh ? ssh_options : "");
}

pid_t login_spawn(int host, int frames, int errors)
{
    if (!named_keeper(host) && !own_image(&(size_t){0}))
        return -1;
    char *script = login_script(host), *destination = host_destination(host), *command = keeper_command(host);
    char *arguments[] = {"sh", "-c", script, "sh", destination, command, NULL};
    pid_t shell = -1;
    int error = EINVAL; // a name that ssh would take for an option
    if (destination[0] != '-') {
        shell = spawn_child(&(struct spawn){"/bin/sh", arguments, .standard = {frames, frames, errors},
                                            .outlasts_sigterm = run_has_last_words(),
                                            .leaves_terminal = layout.in_slurm_allocation});
        error = errno;
    }
    free(script);
    free(destination);
    free(command);
    errno = error;
    return shell;
}
