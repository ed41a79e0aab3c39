package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/deltasql/deltasql/cmd/deltasqld/internal/render"
)

const completionCommand = "completion"

// addCompletion adds the command that prints a shell's script, and says what each flag's value can be.
func addCompletion(root *cobra.Command) {
	shells := []string{"bash", "zsh", "fish", "powershell"}
	root.AddCommand(&cobra.Command{
		Use:   completionCommand + " " + strings.Join(shells, "|"),
		Short: "Print the script with which a shell completes commands, flags and their values",
		Example: `  eval "$(deltasqld completion bash)"         # in ~/.bashrc
  source <(deltasqld completion zsh)          # in ~/.zshrc, after compinit
  deltasqld completion fish > ~/.config/fish/completions/deltasqld.fish
  deltasqld completion powershell | Out-String | Invoke-Expression    # in $PROFILE`,
		ValidArgs: shells,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 || !slices.Contains(shells, args[0]) {
				return fmt.Errorf("name one shell: %s", strings.Join(shells, ", "))
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			switch out := cmd.OutOrStdout(); args[0] {
			case "bash":
				_, err := fmt.Fprint(out, bashScript)
				return err
			case "zsh":
				return root.GenZshCompletion(out)
			case "fish":
				return root.GenFishCompletion(out, true)
			default:
				return root.GenPowerShellCompletionWithDesc(out)
			}
		},
	})
	root.CompletionOptions.SetDefaultShellCompDirective(cobra.ShellCompDirectiveNoFileComp)
	eachFlag(root, func(cmd *cobra.Command, flag *pflag.Flag) {
		if complete := valuesOf(flag); complete != nil {
			_ = cmd.RegisterFlagCompletionFunc(flag.Name, complete) // each flag comes once
		}
	})
}

var (
	completeFiles       = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)
	completeDirectories = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
)

func valuesOf(flag *pflag.Flag) cobra.CompletionFunc {
	switch value := flag.Value.(type) {
	case choice:
		return cobra.FixedCompletions(value.words, cobra.ShellCompDirectiveNoFileComp)
	case *render.Format:
		return cobra.FixedCompletions(render.Formats, cobra.ShellCompDirectiveNoFileComp)
	}
	switch argumentKind(flag) {
	case "file":
		return completeFiles
	case "directory", "location":
		return completeDirectories
	}
	return nil
}

// completes reports whether cmd serves completion or help, which must work whatever the settings are.
func completes(cmd *cobra.Command) bool {
	return slices.Contains([]string{completionCommand, cobra.ShellCompRequestCmd, "help"}, cmd.Name())
}

// bashScript stands in for cobra's, which fails without the bash-completion package, as on macOS and in
// most containers. The last line of the program's answer is a cobra.ShellCompDirective.
const bashScript = `# Completion of deltasqld for bash.
_deltasqld() {
    local line=${COMP_LINE:0:COMP_POINT} typed=$2 words answer directive word
    read -a words <<<"$line"
    [[ $line == *[[:space:]] ]] && words+=("")
    answer=$("${words[0]/#\~/$HOME}" __completeNoDesc "${words[@]:1}" 2>/dev/null) || return
    directive=${answer##*:}
    COMPREPLY=()
    if ((directive & 16)); then
        compopt -o dirnames 2>/dev/null
    elif ((!(directive & 4))); then
        compopt -o default 2>/dev/null
    fi
    while IFS= read -r word; do
        [[ -n $word && $word == "$typed"* ]] && COMPREPLY+=("$word")
    done <<<"${answer%:*}"
    return 0
}
if type compopt &>/dev/null; then
    complete -F _deltasqld deltasqld
else
    complete -o default -F _deltasqld deltasqld
fi
`
