package filter

import (
	"regexp/syntax"
	"slices"
)

// shorten returns an expression that matches the same lines as re, without the
// repeats at its ends: a line holds `\w+Error.*` just when it holds `\wError`.
// What is left is often a needle and no more, so that finding it proves the match.
func shorten(re *syntax.Regexp) *syntax.Regexp { return shortenEnd(shortenEnd(re, true), false) }

func shortenEnd(re *syntax.Regexp, front bool) *syntax.Regexp {
	short := &syntax.Regexp{Op: re.Op, Sub: slices.Clone(re.Sub)}
	switch re.Op {
	case syntax.OpStar, syntax.OpQuest:
		return &syntax.Regexp{Op: syntax.OpEmptyMatch}
	case syntax.OpPlus, syntax.OpCapture:
		return shortenEnd(re.Sub[0], front)
	case syntax.OpRepeat:
		if re.Min == 0 {
			return &syntax.Regexp{Op: syntax.OpEmptyMatch}
		}
		short.Min, short.Max = re.Min, re.Min
	case syntax.OpAlternate:
		for i, sub := range re.Sub {
			short.Sub[i] = shortenEnd(sub, front)
		}
	case syntax.OpConcat:
		for {
			end := len(short.Sub) - 1
			if front {
				end = 0
			}
			if short.Sub[end] = shortenEnd(short.Sub[end], front); short.Sub[end].Op != syntax.OpEmptyMatch || len(short.Sub) == 1 {
				break
			}
			short.Sub = slices.Delete(short.Sub, end, end+1)
		}
	default:
		return re
	}
	return short
}
