package process

import (
	"os"
	"runtime"
	"slices"
	"strings"
)

// unattended keeps programs from waiting for a person. An editor that succeeds
// at once accepts the text that it was offered.
var unattended = []string{
	"EDITOR=true", "VISUAL=true", "GIT_EDITOR=true", "GH_EDITOR=true", "HGEDITOR=true", "JJ_EDITOR=true", "KUBE_EDITOR=true", "SVN_EDITOR=true",
	`GIT_SEQUENCE_EDITOR=sh -c "$GIT_EDITOR \"\$1\"" sh`, // follows a GIT_EDITOR that the command sets
	"PAGER=cat", "GIT_PAGER=cat", "GH_PAGER=cat", "MANPAGER=cat", "SYSTEMD_PAGER=cat", "AWS_PAGER=",
	"GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=", "GCM_INTERACTIVE=never", "SSH_ASKPASS_REQUIRE=never", "SUDO_ASKPASS=", "GPG_TTY=",
	"DEBIAN_FRONTEND=noninteractive",
	"GIT_OPTIONAL_LOCKS=0", // or git status would write to the index, and could not run as a read
}

// Environment returns the variables for a command line: base or, if that is nil,
// those of this process without their secrets, and the settings that keep
// programs from waiting for a person. The variables named in pass are left as
// they are.
func Environment(base, pass []string, line string) []string {
	passes := func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.ContainsFunc(pass, func(passed string) bool { return sameName(passed, name) })
	}
	env := slices.Clone(base)
	if base == nil {
		env = withoutSecrets(os.Environ(), passes)
	}
	for _, setting := range unattended {
		if !passes(setting) {
			env = append(env, setting) // os/exec takes the last value of a name
		}
	}
	// These variables would win over an editor that the command chooses with git -c.
	switch line = strings.ToLower(line); {
	case strings.Contains(line, "core.editor="):
		return without(env, "GIT_SEQUENCE_EDITOR", "GIT_EDITOR")
	case strings.Contains(line, "sequence.editor="):
		return without(env, "GIT_SEQUENCE_EDITOR")
	}
	return env
}

func without(env []string, names ...string) []string {
	return slices.DeleteFunc(env, func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(names, name)
	})
}

func sameName(a, b string) bool {
	return a == b || runtime.GOOS == "windows" && strings.EqualFold(a, b)
}
