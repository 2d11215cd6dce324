package shell

import (
	"slices"
	"strings"
)

const (
	findOptions = "-H -L -P -E -X -s -x"
	findBare    = `( ) ! , -a -o -and -or -not -print -print0 -prune -quit -ls -true -false -empty -depth -xdev -mount
		-follow -daystart -noleaf -nouser -nogroup -readable -writable -executable`
	findValued = `-name -iname -path -ipath -wholename -iwholename -regex -iregex -regextype -lname -ilname -type -xtype
		-maxdepth -mindepth -size -perm -user -group -uid -gid -links -inum -samefile -fstype -printf
		-mtime -mmin -atime -amin -ctime -cmin -newer -anewer -cnewer -newermt -newerat -newerct`
)

func checkFind(a analysis, words []word) bool {
	for len(words) > 0 && words[0].exact && listed(findOptions, words[0].text) {
		words = words[1:]
	}
	for len(words) > 0 && !words[0].mayStartWith("-") && !words[0].is("(") && !words[0].is("!") {
		words = words[1:]
	}
	for len(words) > 0 {
		primary, rest := words[0], words[1:]
		switch {
		case !primary.exact:
			return false
		case listed(findValued, primary.text) && len(rest) > 0 && !rest[0].many:
			words = rest[1:]
		case listed(findBare, primary.text):
			words = rest
		case primary.text == "-exec":
			// A word that is not known could end the command early, and BSD find
			// looks only at the first character.
			end := slices.IndexFunc(rest, func(w word) bool { return !w.exact || w.mayStartWith(";") || w.mayStartWith("+") })
			if end < 1 {
				return false
			}
			batched := rest[end].is("+") && rest[end-1].is("{}")
			if !batched && !rest[end].is(";") || !a.run(withFoundPaths(rest[:end], batched)) {
				return false
			}
			words = rest[end+1:]
		default:
			return false
		}
	}
	return true
}

// withFoundPaths replaces {}. A path that find reports begins with one of its
// starting points, and those begin with no dash.
func withFoundPaths(argv []word, batched bool) []word {
	argv = slices.Clone(argv)
	for i, w := range argv {
		if before, _, found := strings.Cut(w.text, "{}"); found {
			argv[i] = word{text: before, path: before == "", many: batched}
		}
	}
	return argv
}
