package filter

import (
	"cmp"
	"slices"
)

// facts says what is known of every match of an expression.
type facts struct {
	prefix, suffix choice   // a match starts with one needle, and ends with one
	inner          []choice // and holds a needle of each of these
	whole          bool     // a match is just one needle; prefix and suffix are equal
}

var unknown = facts{prefix: anything, suffix: anything}

func exactly(c choice) facts { return facts{prefix: c, suffix: c, whole: true} }

// then returns the facts of f followed by g.
func (f facts) then(g facts) facts {
	out := facts{prefix: f.prefix, suffix: g.suffix, inner: slices.Concat(f.inner, g.inner)}
	seam, ok := join(f.suffix, g.prefix)
	switch {
	case !ok:
		if !f.whole {
			out.inner = append(out.inner, f.suffix)
		}
		if !g.whole {
			out.inner = append(out.inner, g.prefix)
		}
	case f.whole && g.whole:
		return exactly(seam)
	case f.whole:
		out.prefix = seam
	case g.whole:
		out.suffix = seam
	default:
		out.inner = append(out.inner, seam)
	}
	out.inner = rarest(out.inner)
	return out
}

// thenMaybe returns the facts of f followed by any number of g, or by none.
func (f facts) thenMaybe(g facts) facts {
	out := f.then(unknown)
	const telling = 0.25
	if g.suffix.chance() < telling {
		out.suffix, _ = either(f.suffix, g.suffix)
	}
	return out
}

// or returns the facts of a match of either f or g.
func (f facts) or(g facts) facts {
	prefix, ok := either(f.prefix, g.prefix)
	if ok && f.whole && g.whole {
		return exactly(prefix)
	}
	suffix, _ := either(f.suffix, g.suffix)
	inner, _ := either(f.required()[0], g.required()[0])
	return facts{prefix: prefix, suffix: suffix, inner: []choice{inner}}
}

// required returns choices that every match satisfies, the rarest first.
func (f facts) required() []choice {
	if f.whole {
		return []choice{f.prefix}
	}
	return rarest(slices.Concat(f.inner, []choice{f.prefix, f.suffix}))
}

// rarest keeps the few choices that rule out the most. It reorders its argument.
func rarest(choices []choice) []choice {
	const keep = 3
	slices.SortStableFunc(choices, func(a, b choice) int { return cmp.Compare(a.chance(), b.chance()) })
	return choices[:min(len(choices), keep)]
}
