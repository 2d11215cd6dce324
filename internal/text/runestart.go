package text

import "unicode/utf8"

// RuneStart returns where the rune that holds data[at] starts.
func RuneStart(data []byte, at int) int {
	for start := at; start > at-utf8.UTFMax && start > 0; start-- {
		if utf8.RuneStart(data[start]) {
			return start
		}
	}
	if at < utf8.UTFMax {
		return 0
	}
	return at // a stray byte, which is a rune of its own
}
