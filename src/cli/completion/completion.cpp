// keener completion: prints the script that teaches a shell this command.
#include "base/embed.h"
#include "cli/command.h"

namespace keener::cli {

KEENER_EMBED(bash_script, KEENER_FILE("keener.bash"))
KEENER_EMBED(zsh_script, KEENER_FILE("keener.zsh"))
KEENER_EMBED(fish_script, KEENER_FILE("keener.fish"))

namespace {

class Completion : public Command {
 public:
  Completion(std::string shell, std::string_view script)
      : shell_(std::move(shell)), script_(script) {}

  [[nodiscard]] Help help() const override {
    return {"completion " + shell_, "Print the script for " + shell_ + " to source",
            "completion " + shell_,
            shell_ == "bash" ? "Print a shell's script for completing commands and flags" : ""};
  }

  [[nodiscard]] Report execute() const override { return {script_, {{"script", script_}}}; }

 private:
  std::string shell_;
  std::string script_;
};

}  // namespace

void add_completion(Commands& commands) {
  commands.push_back(std::make_unique<Completion>("bash", bash_script()));
  commands.push_back(std::make_unique<Completion>("zsh", zsh_script()));
  commands.push_back(std::make_unique<Completion>("fish", fish_script()));
}

}  // namespace keener::cli
