package glob

import "fmt"

const (
	maxLen          = 4096
	maxAlternatives = 256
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
	depth, inClass := 0, false
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '\\':
			i++
		case inClass || c == '[':
			inClass = c != ']'
		case c == '{':
			if depth++; depth == 1 {
				cuts = append(cuts, i)
			}
		case c == ',' && depth == 1:
			cuts = append(cuts, i)
		case c == '}' && depth > 0:
			if depth--; depth == 0 {
				return append(cuts, i)
			}
		}
	}
	return nil
}
