package process

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// withoutSecrets returns the variables that hold no secret, or that pass.
func withoutSecrets(environ []string, passes func(variable string) bool) []string {
	var env, standIns []string
	for _, variable := range environ {
		name, value, _ := strings.Cut(variable, "=")
		if passes(variable) {
			env = append(env, variable)
			continue
		}
		// A URL stays, without its login. With no proxy or package index at all,
		// a tool would quietly turn to a public one.
		if strings.Contains(value, "@") {
			value = login.ReplaceAllString(value, "$1$2")
		}
		number, ofGit := strings.CutPrefix(name, "GIT_CONFIG_VALUE_")
		switch {
		case !secret(name, value):
			env = append(env, name+"="+value)
		case ofGit:
			// Git does not start if half of a setting is missing.
			standIns = append(standIns, "GIT_CONFIG_KEY_"+number+"=toolbatch.withheld", name+"=")
		}
	}
	return append(env, standIns...)
}

// login matches a URL's user and password, and for HTTP a lone user, which is often a token.
var login = regexp.MustCompile(`(://)[^/\s:]*:[^/\s]*@|(https?://)[^/\s]*@`)

func secret(name, value string) bool {
	if strings.HasPrefix(name, "GIT_CONFIG_KEY_") || strings.HasPrefix(name, "BASH_FUNC_") {
		return false // the name of a setting, and a shell function
	}
	return secretName(name) && !plainSetting(value) || secretValue(value)
}

// The words of a name are its runs of letters.
var (
	secretWords   = strings.Fields("AUTH AUTHORIZATION BEARER COOKIE COOKIES CREDS DSN HEADERS JWT KEYS PASS PAT PSK PW SALT SECRETS SK TOKENS WEBHOOK")
	secretEndings = strings.Fields("KEY TOKEN SECRET PASSWORD PASSWD PASSPHRASE SSHPASS PWD CREDENTIAL CREDENTIALS MNEMONIC")
	// A name that ends in one of these says something about a secret, and holds none.
	settingWords = strings.Fields("FILE PATH DIR SOCK SOCKET HELPER PROVIDER TYPE METHOD MODE ENABLED TIMEOUT TTL")
	countWords   = strings.Fields("MAX MIN NUM LIMIT")
)

func secretName(name string) bool {
	name = strings.ToUpper(name)
	words := strings.FieldsFunc(name, func(r rune) bool { return r < 'A' || r > 'Z' })
	switch {
	case name == "BW_SESSION", strings.HasPrefix(name, "OP_SESSION_"): // of password managers
		return true
	case len(words) == 0, name == "PWD", name == "OLDPWD", slices.Contains(settingWords, words[len(words)-1]):
		return false
	case slices.Contains(words, "TOKENS") && slices.ContainsFunc(words, func(word string) bool { return slices.Contains(countWords, word) }):
		return false
	}
	return slices.ContainsFunc(words, func(word string) bool {
		return slices.Contains(secretWords, word) ||
			slices.ContainsFunc(secretEndings, func(ending string) bool { return strings.HasSuffix(word, ending) })
	})
}

// plainSetting reports whether a value is a switch or names a file, as that of
// GOOGLE_APPLICATION_CREDENTIALS does.
func plainSetting(value string) bool {
	switch strings.ToLower(value) {
	case "", "0", "1", "true", "false", "yes", "no", "on", "off":
		return true
	}
	if !filepath.IsAbs(value) {
		return false
	}
	_, err := os.Stat(value)
	return err == nil
}

var (
	// The forms of well-known keys: OpenAI, Anthropic, Stripe, GitHub, GitLab, Slack, Hugging Face, npm, AWS, Google and JWT.
	knownKey = regexp.MustCompile(`^(sk-|[sr]k_(live|test)_|gh[opsur]_|github_pat_|glpat-|xox[abpr]-|hf_|npm_|AKIA|ASIA|AIza|eyJ)[\w.-]{16,}$`)
	// A secret inside a connection string, a query, a list of flags, JSON, a header or a PEM file.
	embedded = regexp.MustCompile(`(password|passwd|[;? ]pwd|secret|token|(api|access|account|private|secret)[_-]?key|[?&](key|sig))("\s*:\s*"|=)[^\s"]` +
		`|authorization\s*[:=]|bearer \S{8}|private key-----|:\S*@(tcp|unix)\(|://[^/\s:]*:[^/\s]*[^/\s\d][^/\s]*/[^\s,|]*@`)
	// embeddedHints spare most values the search.
	embeddedHints = strings.Fields("pass pwd secret token key sig= authorization bearer @")
)

func secretValue(value string) bool {
	lower := strings.ToLower(value)
	return knownKey.MatchString(value) ||
		slices.ContainsFunc(embeddedHints, func(hint string) bool { return strings.Contains(lower, hint) }) && embedded.MatchString(lower)
}
