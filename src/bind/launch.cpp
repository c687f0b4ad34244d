#include "bind/launch.h"

#include <sys/prctl.h>
#include <sys/wait.h>

#include <atomic>
#include <csignal>
#include <filesystem>

#include "base/error.h"

namespace keener::bind {
namespace {

constexpr std::array stop_signals{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
constexpr std::array other_passed_signals{SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH};

/// 0 once the command is reaped, and its pid may be another's.
std::atomic<pid_t> launched_pid = 0;
std::atomic<bool> stop_signal_came = false;
std::atomic<bool> leads_session = false;

void pass_on(int number, siginfo_t* origin, void*) {
  const int kept_errno = errno;
  for (const int stop : stop_signals) {
    if (number == stop) stop_signal_came = true;
  }
  // A terminal signals the whole group, so the command has had its own. Only a hang-up goes to the
  // session's leader alone.
  const bool has_had_it =
      origin->si_code == SI_KERNEL && number != SIGALRM && !(number == SIGHUP && leads_session);
  if (const pid_t pid = launched_pid; pid > 0 && !has_had_it) kill(pid, number);
  errno = kept_errno;
}

void pass_signals_to(pid_t pid) {
  launched_pid = pid;
  leads_session = getsid(0) == getpid();
  struct sigaction action{};
  action.sa_sigaction = pass_on;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  for (const auto& numbers : {stop_signals, other_passed_signals}) {
    for (const int number : numbers) sigaction(number, &action, nullptr);
  }
  // Losing the reader of its warnings must not part this process from the command.
  std::signal(SIGPIPE, SIG_IGN);
}

sigset_t only(int number) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, number);
  return signals;
}

/// Asks `is_done` whenever a child ends or a signal comes, for up to `longest`.
bool wait_until(const std::function<bool()>& is_done, Seconds longest) {
  const sigset_t child_ended = only(SIGCHLD);
  const auto deadline = std::chrono::steady_clock::now() + longest;
  while (!is_done()) {
    // A signal that comes just before the wait is noticed after a second.
    const Seconds left =
        std::min<Seconds>(deadline - std::chrono::steady_clock::now(), Seconds(0.999));
    if (left <= Seconds(0)) return false;
    const timespec pause{.tv_nsec = static_cast<long>(left.count() * std::nano::den)};
    sigtimedwait(&child_ended, nullptr, &pause);
  }
  return true;
}

}  // namespace

Launch::Launch(const std::vector<std::string>& command) : program_(command.front()) {
  const std::vector<char*> arguments = pointers_to(command);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  // Children that are ignored leave no status.
  const auto on_child = std::signal(SIGCHLD, SIG_DFL);
  sigset_t all;
  sigset_t callers_mask;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, &callers_mask);
  // The child has the program's name from its birth, for the log.
  std::array<char, 16> own_name{};
  prctl(PR_GET_NAME, own_name.data());
  prctl(PR_SET_NAME, std::filesystem::path(program_).filename().c_str());

  pid_ = fork();
  const int fork_error = errno;
  if (pid_ == 0) {
    std::signal(SIGCHLD, on_child);
    sigprocmask(SIG_SETMASK, &callers_mask, nullptr);
    gate_.close_writer();
    if (char go = 0; read(gate_.reader(), &go, 1) == 1) {
      execvp(arguments.front(), arguments.data());
      const int error = errno;
      if (write(exec_error_.writer(), &error, sizeof(error)) < 0) _exit(EXIT_FAILURE);
    }
    _exit(EXIT_FAILURE);
  }

  prctl(PR_SET_NAME, own_name.data());
  exec_error_.close_writer();
  if (pid_ > 0) pass_signals_to(pid_);
  sigaddset(&callers_mask, SIGCHLD);
  sigprocmask(SIG_SETMASK, &callers_mask, nullptr);
  if (pid_ < 0) throw std::system_error(fork_error, std::generic_category(), "cannot fork");
}

void Launch::start() {
  int error = write(gate_.writer(), "!", 1) == 1 ? 0 : errno;
  gate_.close_writer();
  if (error == 0 && read(exec_error_.reader(), &error, sizeof(error)) <= 0) return;
  wait_for_end(Seconds(1));
  fail(ErrorKind::file, "cannot run '{}': {}", program_, std::generic_category().message(error));
}

bool Launch::has_ended() const {
  siginfo_t child{};
  return wait_status_ ||
         (waitid(P_PID, pid_, &child, WEXITED | WNOHANG | WNOWAIT) == 0 && child.si_pid != 0);
}

bool Launch::reap() {
  while (true) {
    siginfo_t child{};
    if (waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) != 0) return false;
    if (child.si_pid == 0) return true;
    const bool is_command = child.si_pid == launched_pid;
    if (is_command) launched_pid = 0;
    int status = 0;
    waitpid(child.si_pid, &status, 0);
    if (is_command) wait_status_ = status;
  }
}

bool Launch::wait_for_end(Seconds longest) {
  return wait_until([this] { return !reap() || wait_status_; }, longest);
}

void Launch::wait_for_orphans(Seconds longest) {
  wait_until([this] { return !reap() || is_asked_to_stop(); }, longest);
}

bool Launch::is_asked_to_stop() { return stop_signal_came; }

std::vector<std::string> shell_command(const std::string& line) {
  // bash gives its process to a line's only command, which so gets the signals. Not every sh does.
  return {access("/bin/bash", X_OK) == 0 ? "/bin/bash" : "/bin/sh", "-c", line};
}

int end_like(int wait_status) {
  if (!WIFSIGNALED(wait_status)) return WEXITSTATUS(wait_status);
  const int number = WTERMSIG(wait_status);
  // A core file of this process could replace the command's.
  prctl(PR_SET_DUMPABLE, 0);
  std::signal(number, SIG_DFL);
  const sigset_t fatal = only(number);
  sigprocmask(SIG_UNBLOCK, &fatal, nullptr);
  std::raise(number);
  // The first process of a container outlives its own signals. This is how shells say it.
  constexpr int signal_base = 128;
  return signal_base + number;
}

}  // namespace keener::bind
