package provider

import (
	"crypto/sha256"
	"fmt"
	"regexp"
)

var (
	portableName  = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_-]{0,63}$`)
	notInPortable = regexp.MustCompile(`[^A-Za-z0-9_-]`)
)

// FitName returns a tool name that every API takes: up to 64 letters, digits,
// underscores and dashes, starting with a letter or an underscore. Such a name
// is returned as it is. In any other, underscores replace what is not allowed,
// and a hash of the name replaces what is too long.
//
// Two names can give one, as "a.b" and "a_b" do. The caller keeps the way back.
func FitName(name string) string {
	const most, hashBytes = 64, 4
	if portableName.MatchString(name) {
		return name
	}
	fitted := notInPortable.ReplaceAllString(name, "_")
	if fitted == "" || !portableName.MatchString(fitted[:1]) {
		fitted = "_" + fitted
	}
	if len(fitted) <= most {
		return fitted
	}
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s_%x", fitted[:most-1-2*hashBytes], sum[:hashBytes])
}
