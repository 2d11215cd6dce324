package search

import "slices"

// ignores reports whether an entry is left out unless the query spells out its name.
func (r *rider) ignores(dir, name string, isDir bool) bool {
	return name == ".git" || r.rules.Ignores(dir, name, isDir)
}

func (r *Result) noteIgnored(name string) {
	if name != ".git" {
		r.Ignored++
	}
}

// selects reports whether r wants the file called name.
func (r *rider) selects(dir, name string, tally *Result) bool {
	switch {
	case r.include != nil && !r.include.Match(name), r.Names != nil && !r.Names.Match(name), r.exclude.Match(name), r.stopped.Load():
		return false
	case r.ignores(dir, name, false) && !r.include.Spelling(name).Match(name):
		tally.noteIgnored(name)
		return false
	}
	return true
}

// enter returns r as it is inside the folder called name, if it goes in.
func (r *rider) enter(dir, name string, tally *Result) (_ rider, ok bool) {
	inside := rider{run: r.run, rules: r.rules, include: r.include.Enter(name), exclude: r.exclude.Enter(name)}
	if r.include != nil && inside.include == nil || r.exclude.Match(name) {
		return inside, false
	}
	inside.asked = r.include.Spelling(name).Enter(name)
	inside.spelled = inside.asked != nil
	if !r.ignores(dir, name, true) {
		return inside, true
	}
	if inside.spelled {
		inside.liftRules()
	} else {
		tally.noteIgnored(name)
	}
	return inside, inside.spelled
}

// liftRules lets the globs that asked for an ignored folder look in it, and no
// others. The rules that ignore it would leave little or nothing to find there.
func (r *rider) liftRules() { r.rules, r.include = nil, r.asked }

// liftBlanketRules treats a folder that was asked for as ignored if all its content
// is, as under `dist/*`, or when its own .gitignore says `*`. Rules that go on to
// let some subfolder back in are a list of what to keep, and stay.
func (r *rider) liftBlanketRules(dir string, entries []entry) {
	const anyName = "\x01"
	if r.spelled && r.rules.Ignores(dir, anyName, true) &&
		!slices.ContainsFunc(entries, func(e entry) bool { return e.isDir && !r.ignores(dir, e.name, true) }) {
		r.liftRules()
	}
}
