package save

import "strings"

const (
	tempPrefix = ".toolbatch-"
	tempSuffix = ".tmp"
)

// IsTemporary reports whether a file's base name is one that a save gives to a
// draft or a backup. No search should show such a file.
func IsTemporary(base string) bool {
	return strings.HasPrefix(base, tempPrefix) && strings.HasSuffix(base, tempSuffix)
}
