package glob

import (
	"fmt"
	"iter"
	"slices"
)

const (
	maxLen          = 4096
	maxAlternatives = 256 // of one pattern
	maxInList       = 4 * maxAlternatives
)

// expand appends the patterns that the braces in pattern stand for.
func expand(plain []string, pattern string) ([]string, error) {
	cuts := firstBraces(pattern)
	if cuts == nil {
		if len(plain) == maxAlternatives {
			return nil, fmt.Errorf("its braces give more than %d alternatives", maxAlternatives)
		}
		return append(plain, pattern), nil
	}
	before, after := pattern[:cuts[0]], pattern[cuts[len(cuts)-1]+1:]
	for i := 1; i < len(cuts); i++ {
		var err error
		if plain, err = expand(plain, before+pattern[cuts[i-1]+1:cuts[i]]+after); err != nil {
			return nil, err
		}
	}
	return plain, nil
}

// firstBraces returns where the first pair of braces opens, has its commas, and closes.
func firstBraces(pattern string) (cuts []int) {
	for at, depth := range syntaxOf(pattern) {
		switch c := pattern[at]; {
		case depth != 1:
		case c == '{' || c == ',':
			cuts = append(cuts, at)
		case c == '}':
			return append(cuts, at)
		}
	}
	return nil
}

// Split cuts a list of patterns at each separator that is not escaped, nor in
// braces or brackets. It drops empty items.
func Split(list string, separator byte) (items []string) {
	start := 0
	for at, depth := range syntaxOf(list) {
		if list[at] == separator && depth == 0 {
			items, start = append(items, list[start:at]), at+1
		}
	}
	return slices.DeleteFunc(append(items, list[start:]), func(item string) bool { return item == "" })
}

// syntaxOf yields the places in pattern that are neither escaped nor in brackets,
// each with the number of pairs of braces that it is in or part of.
func syntaxOf(pattern string) iter.Seq2[int, int] {
	return func(yield func(at, depth int) bool) {
		depth, inClass := 0, false
		for at := 0; at < len(pattern); at++ {
			switch c := pattern[at]; {
			case c == '\\':
				at++
			case inClass || c == '[':
				inClass = c != ']'
			default:
				if c == '{' {
					depth++
				}
				if !yield(at, depth) {
					return
				}
				if c == '}' && depth > 0 {
					depth--
				}
			}
		}
	}
}
